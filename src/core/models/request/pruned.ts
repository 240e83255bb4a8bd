import type { Entry } from '../../../protocol/entries';
import { cutMiddle } from '../../base/strings';

const KEPT_CHARACTERS = 600;
const RESULT_CUT =
  '[This old result is no longer sent whole, to save room. Read again what you need, but repeat no call that changes something.]';
const IMAGES_LEFT_OUT = '[The images of this message are no longer sent, to save room. Ask if you need one.]';

/** Sizes and messages are cached by entry, so each entry has one pruned form. */
const forms = new WeakMap<Entry, Entry>();

/** An entry as it is sent once it has been pruned: without images, and a result with only its start and end. */
export function prunedForm<E extends Entry>(entry: E): E {
  const form = forms.get(entry) ?? prune(entry);
  forms.set(entry, form);
  return form as E;
}

function prune(entry: Entry): Entry {
  if (entry.type === 'result')
    return { ...entry, images: undefined, output: `${cutMiddle(entry.output, KEPT_CHARACTERS)}\n${RESULT_CUT}` };
  if (entry.type !== 'user') return entry;
  const attachments = entry.attachments?.filter(({ kind }) => kind !== 'image');
  return { ...entry, attachments, text: `${entry.text}\n\n${IMAGES_LEFT_OUT}` };
}
