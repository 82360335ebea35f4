/** The rules that only the pairing page and a session's own page need. */
export const PHONE_STYLE: string = ``;
