import { absolutePath } from '../../../base/paths';
import type { RuleEvaluator } from '../../evaluator';
import type { Command } from '../analysis';
import { type Arg, mayBeOption, Options, tableOf } from '../options';
import { GLOBAL_VALUED } from '../programs/git';

export const DESTROYS_REASON = 'It can destroy history or uncommitted work, and undo does not cover the repository.';

type Test = (options: Options, rest: Arg[], namesFile: (arg: Arg) => boolean) => boolean;

/** A computed word may turn out to be one of the flags. */
const withFlag =
  (flags: string): Test =>
  (options) =>
    options.has(flags) || options.operands.some(mayBeOption);
const withVerb =
  (verbs: RegExp): Test =>
  ({ operands: [verb] }) =>
    verb !== undefined && (verb.value === undefined || verbs.test(verb.value));

const DESTROYS = tableOf<Test>({
  'filter-branch filter-repo prune update-ref': () => true,
  reset: withFlag('--hard --merge'),
  clean: (options) => !options.has('-n --dry-run'),
  branch: withFlag('-D -M -C -f --force'),
  tag: withFlag('-d --delete -f --force'),
  switch: withFlag('-C --force-create -f --force --discard-changes'),
  'rm mv checkout-index': withFlag('-f --force'),
  'read-tree': withFlag('--reset'),
  gc: withFlag('--prune'),
  stash: withVerb(/^(drop|clear)$/),
  reflog: withVerb(/^(expire|delete|drop)$/),
  'worktree submodule': (options) => options.has('-f --force -B'),
  restore: (options) => !options.has('-S --staged') || options.has('-W --worktree'),
  checkout: (options, rest, namesFile) =>
    options.has('-f --force -B -p --patch --pathspec-from-file') ||
    rest.slice(0, -1).some(({ value }) => value === '--') ||
    (!options.has('-b --orphan') && (options.operands.length > 1 || options.operands.some(namesFile))),
  push: (options) =>
    options.has('-f --force --force-with-lease -d --delete --mirror --prune') ||
    options.operands.some(({ value = '' }) => /^[+:]/.test(value)),
});

/** Whether it is a git command that can lose commits, stashes or changes that were never committed. */
export function destroysWork({ key, args, folder }: Command, { disk, workspace }: RuleEvaluator): boolean {
  if (key !== 'git') return false;
  const globals = new Options(args.slice(1), { valued: GLOBAL_VALUED, stopsAtOperand: true });
  const [subcommand, ...rest] = globals.operands;
  if (subcommand?.value === undefined) return subcommand !== undefined;
  const start = globals
    .valuesOf('-C')
    .reduce((from, { value }) => from && value && absolutePath(value, workspace, from), folder);
  const namesFile = ({ value }: Arg) =>
    !value || !start || /[*?]|^:/.test(value) || disk.info(absolutePath(value, workspace, start)) !== undefined;
  const options = new Options(rest, { valued: subcommand.value === 'branch' ? '' : '-b -c -m --message -e' });
  return DESTROYS.get(subcommand.value)?.(options, rest, namesFile) ?? false;
}
