import { conformanceSuite } from "./conformance.suite";

conformanceSuite("1.22");
