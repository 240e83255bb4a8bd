import { join } from 'node:path';
import { cutMiddle, ReinsError } from '../../../engine/light';

const MAX_FILES = 200;
const MAX_LENGTH = 60_000;
const GIT_LIMITS = { timeout: 15_000, maxBuffer: 20_000_000 };
const GIT_OPTIONS = '--literal-pathspecs --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false'.split(
  ' ',
);
const DIFF_OPTIONS = '--relative --no-renames --no-ext-diff --no-textconv --no-color --submodule=short'.split(' ');

/** With several folders, each stands under its path, and one that git cannot read fails only if all do. */
export async function gitChangesInAll(roots: readonly string[], mayRead: (path: string) => boolean): Promise<string> {
  const results = await Promise.allSettled(roots.map((root) => gitChanges(root, mayRead)));
  const [first] = results;
  if (first?.status === 'rejected' && results.every(({ status }) => status === 'rejected')) throw first.reason;
  const texts = results.map((result) =>
    result.status === 'fulfilled' ? result.value : 'Git cannot tell what changed.',
  );
  return texts.map((text, index) => (roots.length > 1 ? `In ${roots[index]}:\n${text}` : text)).join('\n\n');
}

export async function gitChanges(
  root: string,
  mayRead: (path: string) => boolean,
  { staged = false } = {},
): Promise<string> {
  const { execa } = await import('execa');
  const git = (...args: string[]) =>
    execa('git', [...GIT_OPTIONS, ...args], { cwd: root, stdin: 'ignore', reject: false, ...GIT_LIMITS });
  const names = async (...args: string[]) => {
    const { failed, stdout, stderr } = await git(...args, '-z');
    if (failed)
      throw new ReinsError(
        'usage',
        `Git changes cannot be attached: ${stderr.split('\n')[0] || 'git did not run'}. Remove them to send the message.`,
      );
    return stdout.split('\0').filter(Boolean);
  };

  // Run first, because its error is the clearest when there is no repository.
  const others = await names('ls-files', '--others', '--exclude-standard');
  const untracked = staged ? [] : others;
  const base = staged || (await git('rev-parse', '--verify', 'HEAD')).failed ? '--cached' : 'HEAD';
  const diff = ['diff', base, ...DIFF_OPTIONS];
  const changed = await names(...diff, '--name-only');
  const readable = (files: string[]) => files.slice(0, MAX_FILES).filter((file) => mayRead(join(root, file)));
  const [shown, added] = [readable(changed), readable(untracked)];
  const leftOut = changed.length + untracked.length - shown.length - added.length;
  const parts = [
    shown.length > 0 && cutMiddle((await git(...diff, '--', ...shown)).stdout, MAX_LENGTH),
    added.length > 0 && `Untracked files:\n${added.join('\n')}`,
    leftOut > 0 && `Changed files left out, by the read rules or for their number: ${leftOut}`,
  ];
  return parts.filter(Boolean).join('\n\n') || 'There are no uncommitted changes.';
}
