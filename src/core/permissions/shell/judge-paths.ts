import { because, type Case, forPerson, type Judge, type Judged } from '../judge';
import {
  judgeChange,
  judgeEdit,
  judgeOutside,
  judgeRead,
  PROTECTED_REASON,
  pathCase,
  ruleOn,
  subjectOf,
} from '../judge-path';
import { type Location, locationsOf, pathTest } from '../path-rules';
import { holdsProtected } from '../protected';
import type { PathUse } from './analysis';
import { filesBelow } from './descend';
import type { Descent } from './effects';
import { isTracked } from './git-files';

const NO_FILE = /^\/dev\/(null|zero|u?random|tty|stdin|stdout|stderr|fd\/\d+)$/;
/** These lead somewhere else in the command's process than in this one. */
const PER_PROCESS = /^\/(proc\/[^/]+\/(task\/[^/]+\/)?(cwd|root|fd)|dev\/fd\/\d+\/)/;

const isAnchored = (path: string) => /^([\\/]|[a-z]:[\\/])/i.test(path);

export const namesNoFile = ({ arg, access }: PathUse) =>
  arg.isPipe === true || arg.value === '' || NO_FILE.test(arg.value ?? '') || (arg.value === '-' && access !== 'edit');

export const isComputed = ({ arg: { value }, folder, host }: PathUse) =>
  value === undefined || PER_PROCESS.test(value) || (host === undefined && folder === undefined && !isAnchored(value));

const mattersToWriter = ({ finding }: Judged) => finding.verdict === 'deny' || finding.needsPerson === true;

export function judgePathUse(use: PathUse, judge: Judge): Judged[] {
  const { access, arg, folder, host } = use;
  if (isComputed(use)) return judgeComputed(use, judge);
  const path = arg.value ?? '';
  if (host !== undefined) return judgeRemote(use, path, judge);
  if (access === 'edit' && /^nul$/i.test(path)) {
    const reason = 'In this shell that makes a file, which Windows can hardly delete. Use /dev/null.';
    return [{ finding: { name: 'edit', subject: path, verdict: 'deny', reason } }];
  }
  // The shell has already expanded each `~` that means the home folder. PowerShell leaves that to its commands.
  const given = judge.workspace.platform === 'win32' ? path : path.replace(/^~/, './~');
  return locationsOf(given, judge, folder).flatMap((location) => [
    ...judgeAt(location, use, judge),
    ...judgeOutside(location, judge, access === 'read' || access === 'place' ? 'read' : 'edit'),
  ]);
}

function judgeAt(location: Location, use: PathUse, judge: Judge): Judged[] {
  const isFolder = judge.disk.info(location.absolute)?.kind === 'folder';
  switch (use.access) {
    case 'edit':
      return [judgeEdit(location, judge)];
    case 'read':
      return isFolder && use.below ? readBelow(location, use, use.below, judge) : [judgeRead(location, judge)];
    case 'change':
      return [judgeChange(location, judge), ...(use.below ? changeBelow(location, use, judge) : [])].filter(
        mattersToWriter,
      );
    default:
      return [];
  }
}

/** Enough to show what is at stake, and few enough for "Always" to list. */
const MAX_FOUND = 5;

function readBelow(top: Location, use: PathUse, descent: Descent, judge: Judge): Judged[] {
  const rules = judge.rules('read', top.root);
  const restrictions = [...rules.inForce('deny'), ...rules.inForce('ask')];
  if (restrictions.length === 0 && top.root !== undefined) return [];
  const whole = pathCase('read', top, judge, true);
  const rule = ruleOn(whole, judge);
  const hasExceptions = rules
    .inForce('allow')
    .some((entry) => !entry.catchAll && entry.rule.source.layer !== 'default');
  if (rule.action === 'deny' && !hasExceptions) return [judge.settle(whole, rule)];

  // A dependency's `.env` is nobody's secret, and most of the files would be there.
  const onlyDefaults = restrictions.every((entry) => entry.rule.source.layer === 'default');
  const hasDeny = restrictions.some((entry) => entry.rule.action === 'deny');
  const found: Judged[] = [];
  for (const file of filesBelow(top, descent, judge, onlyDefaults ? ['.git', 'node_modules'] : ['.git'])) {
    if (!file)
      return [
        ...found,
        ...judgeBlindly('read', { ...use, arg: { shown: `${whole.subject} (too many files to check)` } }, judge),
      ];
    if (file.root === undefined && top.root !== undefined && found.length < MAX_FOUND)
      found.push(...judgeOutside(file, judge, 'read'));
    const inner = judge.rules('read', file.root).winner(pathTest(file, judge));
    if (inner.action === 'allow' || (inner.action === 'ask' && found.length >= MAX_FOUND)) continue;
    if (descent.onlyTracked && !isTracked(file.absolute, judge.workspace, judge.disk)) continue;
    if (inner.action === 'deny')
      return isSpelledOut(use, judge)
        ? []
        : [forPerson(whole, `It would reach ${subjectOf(file, judge)}, which is denied.`, inner)];
    const judged = because(
      judgeRead(file, judge),
      `It lies below ${whole.subject}, which the command reads as a whole.`,
    );
    if (judged.finding.verdict === 'ask') found.push(judged);
    if (found.length >= MAX_FOUND && !hasDeny) break;
  }
  return found;
}

/** Whether a rule with no wildcard allows the very command. */
function isSpelledOut({ command }: PathUse, judge: Judge): boolean {
  return (
    command !== undefined &&
    judge.spellsOut({ name: 'bash', test: ({ matches }) => command.plain.some(matches) }) !== undefined
  );
}

function changeBelow(top: Location, use: PathUse, judge: Judge): Judged[] {
  const whole = pathCase('edit', top, judge, true);
  const rule = ruleOn(whole, judge);
  if (rule.action === 'deny') return [judge.settle(whole, rule)];
  const hasDeny = judge.rules('edit', top.root).inForce('deny').length > 0;
  for (const file of hasDeny ? filesBelow(top, {}, judge, ['.git']) : []) {
    if (!file)
      return judgeBlindly('edit', { ...use, arg: { shown: `${whole.subject} (too many files to check)` } }, judge);
    const inner = pathCase('edit', file, judge);
    if (ruleOn(inner, judge).action === 'deny')
      return [because(judge.settle(inner), `It lies below ${whole.subject}.`)];
  }
  if (!holdsProtected(top, judge) || judge.spellsOut(whole) || isSpelledOut(use, judge)) return [];
  return [forPerson(whole, `A protected file lies below it. ${PROTECTED_REASON}`)];
}

function judgeComputed(use: PathUse, judge: Judge): Judged[] {
  const { access, arg } = use;
  const folder = /^.*\//s.exec(arg.start ?? '')?.[0];
  // The part that is known may already settle it, as in `secrets/$name`.
  const known =
    folder === undefined ? [] : judgePathUse({ ...use, arg: { value: `${folder}…`, shown: arg.shown } }, judge);
  const settled = known.filter((judged) => mattersToWriter(judged) || judged.finding.name === 'external_directory');
  return [...settled, ...judgeBlindly(access === 'read' || access === 'place' ? 'read' : 'edit', use, judge)];
}

/** A path that is not known could be any, so the strictest rule that it could meet counts. */
function judgeBlindly(name: 'read' | 'edit', use: PathUse, judge: Judge): Judged[] {
  const { access, arg, command } = use;
  if (command && name === 'read') command.readsBlindly = true;
  const any: Case = { name, subject: arg.shown || 'paths from its input', test: ({ catchAll }) => catchAll };
  const reason = 'The path cannot be known beforehand.';
  const rule = ruleOn(any, judge);
  if (access !== 'place' && rule.action === 'deny') return [because(judge.settle(any, rule), reason)];
  const agent = access === 'edit' ? judge.readOnlyLimit(any) : undefined;
  if (agent)
    return [
      { finding: { name, subject: any.subject, verdict: 'deny', reason: `The ${agent.name} agent is read-only.` } },
    ];

  const names = access === 'place' ? ['external_directory'] : [name, 'external_directory'];
  const [deny] = names.flatMap((other) => judge.rules(other).inForce('deny'));
  if (deny && !isSpelledOut(use, judge)) return [forPerson(any, `${reason} It might break a deny.`, deny.rule)];
  const isRedirect = access === 'edit' || (access === 'read' && !command);
  if (!isRedirect && !(access === 'read' && rule.action === 'ask')) return [];
  // With no rule of the user's behind it, the ask is a default, which the sandbox lifts.
  const asking =
    rule.action === 'ask'
      ? rule
      : { name, pattern: any.subject, action: 'ask' as const, source: { layer: 'default' as const } };
  return [because(judge.settle(any, asking), reason)];
}

/** Another host's disk cannot be looked at, so its paths are judged by their text. */
function judgeRemote({ access, host }: PathUse, path: string, judge: Judge): Judged[] {
  if (access === 'place') return [];
  const isRelative = !/^[/~]/.test(path);
  const absolute = path.replace(/^~/, () => judge.workspace.home);
  const location = isRelative ? { absolute: `/${path}`, relative: path.replace(/^\.\//, '') } : { absolute };
  const name = access === 'read' ? 'read' : 'edit';
  const given: Case = { name, subject: `${host}:${path}`, test: pathTest(location, judge) };
  const judged = judge.settle(given);
  const agent = access === 'edit' ? judge.readOnlyLimit(given) : undefined;
  if (agent)
    return [
      { finding: { name, subject: given.subject, verdict: 'deny', reason: `The ${agent.name} agent is read-only.` } },
    ];
  return access === 'change' ? [judged].filter(mattersToWriter) : [judged];
}

/** A path that the line prints may be the one that it computes, as in `echo .env | xargs cat`. */
export function judgeMention(use: PathUse, computed: ReadonlySet<string>, judge: Judge): Judged[] {
  const paths = use.arg.value?.split(/\s+|\\[n0]/, 20).filter(Boolean) ?? [];
  if (use.host !== undefined || use.folder === undefined) return [];
  return paths
    .flatMap((path) => locationsOf(path, judge, use.folder))
    .flatMap((location) => [
      ...(computed.has('read') ? [judgeRead(location, judge)].filter(({ finding }) => finding.verdict === 'ask') : []),
      ...(computed.has('edit') || computed.has('change')
        ? [judgeChange(location, judge)].filter(({ finding }) => finding.needsPerson)
        : []),
    ]);
}
