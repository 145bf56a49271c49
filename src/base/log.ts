/** Takes one line of progress or of explanation. */
export type Log = (line: string) => void;

export const silent: Log = () => {};
