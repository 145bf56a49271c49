/** What the constructs tell the library's own functions in src/helpers/, through their variables. */

/** RabbitMQ takes a message back after 30 minutes. */
export const RELAY_SECONDS = { trying: 1440, answering: 1500 };

export interface RelaySettings {
  /** The private route of the trigger's function. */
  readonly FUNCTION_URL: string;
  readonly MAX_RETRIES: string;
  readonly ERROR_TOPIC: string;
  readonly RESPONSE_TOPIC?: string;
  /** The broker's URL, or the file that holds it. */
  readonly BROKER_URL?: string;
  readonly BROKER_URL_FILE?: string;
}
