import type { Folders } from '../../engine';
import { describeEvidence, runOutcome } from '../../protocol/checks';
import type { Entry } from '../../protocol/entries';
import { type CallItem, type TranscriptItem, transcriptOf } from '../../protocol/transcript';
import { commandTitle, describeCall } from '../../protocol/transcript-calls';

/** An export is meant to be shared, so its paths are relative to the root or start with `~`. */
export function sessionMarkdown(
  title: string,
  entries: readonly Entry[],
  { root, home }: Pick<Folders, 'root' | 'home'>,
): string {
  const blocks = [`# ${title || 'Reins session'}`, ...blocksOf(transcriptOf(entries))];
  const relative = blocks.join('\n\n').replace(folderPattern(root), (_, separator) => (separator ? '' : '.'));
  return `${relative.replace(folderPattern(home), '~$1')}\n`;
}

function folderPattern(folder: string): RegExp {
  if (folder.length < 2) return /(?!)/g;
  const literal = folder.replace(/[^\w/]/g, '\\$&');
  return new RegExp(`(?<![\\w./<-])${literal}(?:([\\\\/])(?=\\S)|(?![\\w-]|\\.\\w))`, 'g');
}

const blocksOf = (items: TranscriptItem[]) => items.flatMap(blocksOfItem).filter(Boolean);

function blocksOfItem(item: TranscriptItem): string[] {
  switch (item.kind) {
    case 'user':
      return ['## You', item.text, item.attachments.map(({ label }) => `- Attached: ${label}`).join('\n'), '## Reins'];
    case 'text':
      return [item.text.trim()];
    case 'reasoning':
      return [quoted(`**Reasoning**\n\n${item.text}`)];
    case 'call':
      return callBlocks(item);
    case 'switch':
      return [`*Switched from ${item.from} to ${item.to}.*`];
    case 'note':
      return [quoted(item.text)];
    case 'failed-checks':
      return item.checks.flatMap((run) => [
        `**Check** (${runOutcome(run)})`,
        fenced(`${run.command}\n\n${run.output}`),
      ]);
    case 'compaction':
      return [quoted(`**Compacted the conversation**\n\n${item.summary}`)];
    case 'end': {
      const files = item.changes?.files.map(
        (file) => `- ${file.path} (${file.kind}, +${file.addedLines} −${file.removedLines})`,
      );
      return [
        files?.join('\n') ?? '',
        item.evidence ? fenced(describeEvidence(item.evidence).join('\n  ')) : '',
        item.failure ? quoted(`**Failed:** ${item.failure.message}`) : '',
        item.outcome === 'stopped' ? '*Stopped.*' : '',
      ];
    }
  }
}

function callBlocks(call: CallItem): string[] {
  const { verb, subject, folder } = describeCall(call);
  const { status, display, output, steps } = call;
  const heading = `**${verb}**${status === 'done' ? '' : ` (${status})`}`;
  if (display?.kind === 'diff')
    return [heading, ...display.files.map(({ path, hunks }) => fenced(`--- ${path}\n${hunks}`, 'diff'))];
  const result = fenced([commandTitle('', folder) + subject, output].filter(Boolean).join('\n\n'));
  return [heading, steps ? quoted(blocksOf(steps.filter(({ kind }) => kind !== 'user')).join('\n\n')) : '', result];
}

const quoted = (text: string) => text.trim().replace(/^/gm, '> ');

/** The fence is longer than any run of backticks in the text, which therefore cannot end it. */
function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
