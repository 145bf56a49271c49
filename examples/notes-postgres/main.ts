import path from "node:path";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformOutput, TerraformStack, TerraformVariable } from "cdktf";
import * as fission from "cdktf-fission";
import type { Construct } from "constructs";

export class NotesPostgresStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new KubernetesProvider(this, "k8s", { configPath: process.env.KUBE_CONFIG_PATH ?? "~/.kube/config" });
    fission.configure(this, { routerUrl: process.env.FISSION_ROUTER_URL });

    const host = new TerraformVariable(this, "db_host", { type: "string" }).stringValue;
    const port = new TerraformVariable(this, "db_port", { type: "string", default: "5432" }).stringValue;
    const name = new TerraformVariable(this, "db_name", { type: "string", default: "notes" }).stringValue;
    const user = new TerraformVariable(this, "db_user", { type: "string", default: "notes" }).stringValue;
    const password = new TerraformVariable(this, "db_password", { type: "string", sensitive: true }).stringValue;
    const database = {
      env: { PGHOST: host, PGPORT: port, PGDATABASE: name, PGUSER: user },
      secretEnv: { PGPASSWORD: password },
    };

    // The functions run in private copies that have the variables, so this one needs no warm pods.
    const python = new fission.Environment(this, "python", { runtime: fission.Runtime.PYTHON, poolSize: 0 });
    const code = new fission.Package(this, "code", {
      environment: python,
      code: fission.Code.fromDirectory(path.join(__dirname, "src")),
    });
    const migrate = new fission.Job(this, "migrate", {
      package: code,
      entrypoint: "migrate.main",
      // A changed payload runs the Job again, so another database gets its table too.
      payload: { host, port, name },
      ...database,
    });
    const api = new fission.Function(this, "api", {
      package: code,
      entrypoint: "notes.main",
      // The routes wait for their function, so neither they nor new code go live before the table is ready.
      dependsOn: [migrate],
      ...database,
    });

    const notes = api.addRoute("/notes", { methods: ["GET", "POST"] });
    api.addRoute("/notes/{id}", { methods: ["GET", "DELETE"] });
    new TerraformOutput(this, "url", { value: notes.url });
  }
}

if (require.main === module) {
  const app = new App();
  new NotesPostgresStack(app, "notes-postgres");
  app.synth();
}
