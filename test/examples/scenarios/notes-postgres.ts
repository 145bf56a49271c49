import { expect } from "vitest";
import type { Example, Scenario } from "../example";
import { startPostgres } from "../postgres";

const HOSTILE = `Robert'); DROP TABLE notes; -- "quoted" \\ :text %s $1 café 🐘`;
const BAD_BODIES = [{}, [], null, { text: 7 }, ...["", "\0", "\ud800", "x".repeat(10_001)].map((text) => ({ text }))];

async function expectHiddenPassword(example: Example): Promise<void> {
  const { api } = example.fixture;
  const objects = JSON.stringify([await api.list("Environment"), await api.list("Function")]);
  expect(objects).toContain("PGPASSWORD");
  // Its first word reads the same under any escaping.
  expect(objects + example.transcript).not.toContain(example.variables.db_password!.split(" ")[0]);
}

export const scenario: Scenario = {
  async prepare(example) {
    const { host, port, database, user, password, stop } = await startPostgres();
    example.onFinished(stop);
    example.variables = { db_host: host, db_port: `${port}`, db_name: database, db_user: user, db_password: "wrong" };

    // While the Job cannot create the table, no route goes live.
    const { code, text } = await example.tryDeploy();
    expect(code, text).not.toBe(0);
    expect(text).toContain("password authentication failed");
    const routes = await example.fixture.api.list("HTTPTrigger");
    expect(routes.filter(({ metadata }) => metadata.name.startsWith(example.name))).toEqual([]);
    example.variables.db_password = password;
  },

  async call(example) {
    expect(await example.call()).toEqual({ status: 200, body: [] });
    expect(await example.post({ text: HOSTILE })).toEqual({ status: 201, body: { id: 1, text: HOSTILE } });
    expect(await example.call("/1")).toEqual({ status: 200, body: { id: 1, text: HOSTILE } });

    for (const body of BAD_BODIES) expect((await example.post(body)).status, JSON.stringify(body)).toBe(400);
    expect((await example.call("", { method: "POST", body: "{not json" })).status).toBe(400);
    for (const id of ["2", "0 OR 1=1", "9".repeat(30)]) {
      for (const method of ["GET", "DELETE"]) {
        const answer = await example.call(`/${encodeURIComponent(id)}`, { method });
        expect(answer, `${method} ${id}`).toEqual({ status: 404, body: { error: "There is no such note." } });
      }
    }

    await example.post({ text: "short-lived" });
    expect((await example.call()).body.map(({ id }: { id: number }) => id)).toEqual([2, 1]);
    expect((await example.call("/2", { method: "DELETE" })).status).toBe(204);
    expect(await example.call()).toEqual({ status: 200, body: [{ id: 1, text: HOSTILE }] });
  },

  change(example) {
    const addColumn = "ALTER TABLE notes ADD COLUMN IF NOT EXISTS done boolean NOT NULL DEFAULT false";
    example.edit("src/migrate.py", ",\n]", `,\n    "${addColumn}",\n]`);
  },

  async callChanged(example) {
    expect(await example.call()).toEqual({ status: 200, body: [{ id: 1, text: HOSTILE, done: false }] });
    await expectHiddenPassword(example);
  },
};
