/** What Fission takes of a Workflow and of a run. */
export const LIMITS = { states: 100, branches: 10, branchStates: 20, attempts: 10, items: 100, inputBytes: 262_144 };
