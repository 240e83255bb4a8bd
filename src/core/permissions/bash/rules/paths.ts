import { type Case, type Judged, type RuleEvaluator, withVerdict } from '../../evaluator';
import { judgeChange, judgeEdit, judgeOutside, judgeRead } from '../../judge-path';
import { type Location, locationsOf, pathTest } from '../../path-rules';
import type { PathUse } from '../analysis';
import {
  changeBelow,
  findsNothingDenied,
  findsOnlyReadable,
  isAllowedExactly,
  judgeFoundReads,
  judgeUnknownPath,
  readBelow,
} from './unnamed-paths';

const NO_FILE = /^\/dev\/(null|zero|u?random|tty|stdin|stdout|stderr|fd\/\d+)$/;
/** These lead somewhere else in the command's process than in this one. */
const PER_PROCESS = /^\/(proc\/[^/]+\/(task\/[^/]+\/)?(cwd|root|fd)|dev\/fd\/\d+\/)/;

const isAnchored = (path: string) => /^([\\/]|[a-z]:[\\/])/i.test(path);

export const namesNoFile = ({ arg, access }: PathUse) =>
  arg.isPipe === true || arg.value === '' || NO_FILE.test(arg.value ?? '') || (arg.value === '-' && access !== 'edit');

export const isComputed = ({ arg: { value }, folder, host }: PathUse) =>
  value === undefined || PER_PROCESS.test(value) || (host === undefined && folder === undefined && !isAnchored(value));

const mattersToWriter = ({ finding }: Judged) => finding.verdict === 'deny' || finding.needsPerson === true;

export function judgePathUse(use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const { access, arg, folder, host } = use;
  if (isComputed(use)) return judgeComputed(use, evaluator);
  const path = arg.value ?? '';
  if (host !== undefined) return judgeRemote(use, path, evaluator);
  if (access === 'edit' && /^nul$/i.test(path)) {
    const reason = 'In this shell that makes a file, which Windows can hardly delete. Use /dev/null.';
    return [{ finding: { name: 'edit', subject: path, verdict: 'deny', reason } }];
  }
  // The shell has already expanded each `~` that means the home folder. PowerShell leaves that to its commands.
  const given = evaluator.workspace.platform === 'win32' ? path : path.replace(/^~/, './~');
  return locationsOf(given, evaluator, folder).flatMap((location) => [
    ...judgeAt(location, use, evaluator),
    ...judgeOutside(location, evaluator, access === 'read' || access === 'place' ? 'read' : 'edit'),
  ]);
}

function judgeAt(location: Location, use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const isFolder = evaluator.disk.info(location.absolute)?.kind === 'folder';
  switch (use.access) {
    case 'edit':
      return [judgeEdit(location, evaluator)];
    case 'read':
      return isFolder && use.below ? readBelow(location, use, use.below, evaluator) : [judgeRead(location, evaluator)];
    case 'change':
      return [judgeChange(location, evaluator), ...(use.below ? changeBelow(location, use, evaluator) : [])].filter(
        ({ finding }) => finding.verdict === 'deny' || (finding.needsPerson && !isAllowedExactly(use, evaluator)),
      );
    default:
      return [];
  }
}

function judgeComputed(use: PathUse, evaluator: RuleEvaluator): Judged[] {
  const { access, arg } = use;
  const folder = /^.*\//s.exec(arg.start ?? '')?.[0];
  // The part that is known may already settle it, as in `secrets/$name`.
  const known =
    folder === undefined ? [] : judgePathUse({ ...use, arg: { value: `${folder}…`, shown: arg.shown } }, evaluator);
  const settled = known.filter((judged) => mattersToWriter(judged) || judged.finding.name === 'external_directory');
  const name = access === 'read' || access === 'place' ? 'read' : 'edit';
  if (name === 'read' && findsOnlyReadable(use, evaluator)) return settled;
  const found = judgeFoundReads(use, evaluator);
  return [...settled, ...found, ...judgeUnknownPath(name, use, evaluator, findsNothingDenied(name, use, evaluator))];
}

/** Another host's disk cannot be looked at, so its paths are judged by their text. */
function judgeRemote({ access, host }: PathUse, path: string, evaluator: RuleEvaluator): Judged[] {
  if (access === 'place') return [];
  const isRelative = !/^[/~]/.test(path);
  const absolute = path.replace(/^~/, () => evaluator.workspace.home);
  const location = isRelative ? { absolute: `/${path}`, relative: path.replace(/^\.\//, '') } : { absolute };
  const name = access === 'read' ? 'read' : 'edit';
  const given: Case = { name, subject: `${host}:${path}`, test: pathTest(location, evaluator) };
  const judged = evaluator.settle(given);
  const agent = access === 'edit' ? evaluator.readOnlyLimit(given) : undefined;
  if (agent) return [withVerdict(given, 'deny', `The ${agent.name} agent is read-only.`)];
  return access === 'change' ? [judged].filter(mattersToWriter) : [judged];
}

/** A path that the line prints may be the one that it computes, as in `echo .env | xargs cat`. */
export function judgeMention(use: PathUse, computed: ReadonlySet<string>, evaluator: RuleEvaluator): Judged[] {
  const paths = use.arg.value?.split(/\s+|\\[n0]/, 20).filter(Boolean) ?? [];
  if (use.host !== undefined || use.folder === undefined) return [];
  const locations = paths.flatMap((path) => locationsOf(path, evaluator, use.folder));
  const changes = computed.has('edit') || computed.has('change');
  return locations.flatMap((at) => [
    ...(computed.has('read') ? [judgeRead(at, evaluator)].filter(({ finding }) => finding.verdict === 'ask') : []),
    ...(changes ? [judgeChange(at, evaluator)].filter(({ finding }) => finding.needsPerson) : []),
  ]);
}
