import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Session } from '../engine';
import { ReinsError, shownPath } from '../engine/light';
import type { FileReference, PromptAttachment, SessionCommand } from '../protocol/commands';
import { mentionOf, rangeLabel } from '../protocol/view';

/** What a client's prompt means. Its files are attached under the `read` rules, as in the chat. */
export function commandOf(blocks: ContentBlock[], session: Session): SessionCommand {
  const attachments: PromptAttachment[] = [];
  const pieces = blocks.map((block, index) => {
    if (block.type === 'text') return blocks[index - 1]?.type === 'text' ? `\n${block.text}` : block.text;
    const { attachment, mention = '' } = attached(block, session);
    if (attachment) attachments.push(attachment);
    // A client cuts the user's sentence where a mention stands.
    const [before, after] = [blocks[index - 1], blocks[index + 1]].map((next) =>
      next?.type === 'text' ? next.text : '',
    );
    return mention && `${/\s$/.test(before ?? '') ? '' : ' '}${mention}${/^\w/.test(after ?? '') ? ' ' : ''}`;
  });
  const text = pieces.join('').trim();
  if (!text && attachments.length === 0) throw new ReinsError('usage', 'The prompt is empty.');
  const command = session.parseMessage(text);
  return command.type === 'prompt' ? { ...command, attachments } : command;
}

function attached(
  block: Exclude<ContentBlock, { type: 'text' }>,
  { folders }: Session,
): { attachment?: PromptAttachment; mention?: string } {
  if (block.type === 'audio') throw new ReinsError('usage', 'Reins takes no audio.');
  if (block.type === 'image') return { attachment: imageOf('Image', block.mimeType, block.data) };
  const { uri } = block.type === 'resource' ? block.resource : block;
  const file = fileAt(uri);
  if (block.type === 'resource_link') return { attachment: file, mention: file ? mentionOf(file, folders.root) : uri };
  const { resource } = block;
  const label = file ? shownPath(file.path, folders) + rangeLabel(file.lines) : uri;
  if ('text' in resource)
    return { attachment: { kind: 'text', label, text: resource.text, path: file?.path }, mention: label };
  return { attachment: file ?? imageOf(label, resource.mimeType ?? 'binary data', resource.blob), mention: label };
}

function imageOf(label: string, mediaType: string, base64: string): PromptAttachment {
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) return { kind: 'image', label, mediaType, base64 };
  throw new ReinsError('usage', `Reins takes text and PNG, JPEG, GIF or WebP images, not ${mediaType}.`);
}

/** Zed writes a selection's lines as `#L3:9`. */
function fileAt(uri: string): FileReference | undefined {
  const url = URL.parse(uri);
  if (url?.protocol !== 'file:') return undefined;
  const [, from, to = from] = /^#L(\d+)(?:[:-]L?(\d+))?$/.exec(url.hash) ?? [];
  return { kind: 'file', path: fileURLToPath(url), ...(from && { lines: { from: Number(from), to: Number(to) } }) };
}
