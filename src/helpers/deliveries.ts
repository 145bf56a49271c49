/**
 * KEDA counts only the messages that no consumer holds, so it ends a consumer in the middle of a slow call. The message
 * then comes again, and must take over that call instead of making another.
 */
export class Deliveries {
  /** By message, the work whose consumer has left. Two messages can be alike, so each delivery takes only one. */
  private readonly left = new Map<Promise<void>, string>();

  /** Work that has ended waits for `keptSeconds`. Work that has failed is started anew. */
  constructor(private readonly keptSeconds: number) {}

  deliver(message: string, hungUp: Promise<void>, start: () => Promise<void>): Promise<void> {
    const work = [...this.left].find(([, each]) => each === message)?.[0] ?? start();
    this.left.delete(work);
    void hungUp.then(() => {
      this.left.set(work, message);
      const forget = (): boolean => this.left.delete(work);
      work.then(() => setTimeout(forget, 1000 * this.keptSeconds).unref(), forget);
    });
    return work;
  }
}
