import type { SeenRequest } from './scripted-model';

/** A request in the order in which providers cache it: the tools, then each message. */
export const cachedForm = ({ body }: SeenRequest) =>
  [body.tools, ...body.messages].map((part) => `${JSON.stringify(part)}\n`).join('');

/** The positions of the requests that do not begin with the whole of the one before. */
export function cacheBreaks(requests: readonly SeenRequest[]): number[] {
  const forms = requests.map(cachedForm);
  return forms.flatMap((form, at) => (form.startsWith(forms[at - 1] ?? '') ? [] : at));
}
