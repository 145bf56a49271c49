import { rolloutSuite } from "./rollout.suite";

rolloutSuite("1.22");
