import type { Handler } from "cdktf-fission";
import slugify from "slugify";

const handler: Handler = ({ request }) => {
  const { title } = request.query;
  if (typeof title !== "string") return { status: 400, body: { error: "Give one title, as in ?title=Hello." } };
  return { status: 200, body: { slug: slugify(title, { lower: true, strict: true }) } };
};

export default handler;
