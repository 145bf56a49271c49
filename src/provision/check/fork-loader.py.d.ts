/** The build gives the bundle this file's text. */
declare const text: string;
export default text;
