import { type GateTable, TABLE_VARIABLE } from "../../contracts/front-door";
import { gateServer } from "./gate";

export const handler = gateServer(JSON.parse(process.env[TABLE_VARIABLE]!) as GateTable);
