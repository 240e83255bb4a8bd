import { uniqueBy } from '../../../base/collections';
import { absolutePath } from '../../../base/paths';
import type { CommandPermission } from '../../decision';
import { because, forPerson, type Judged, type Judgement, type RuleEvaluator, withVerdict } from '../../evaluator';
import { judgeOutside } from '../../judge-path';
import { judgeSubject } from '../../judge-subject';
import { locationsOf } from '../../path-rules';
import { analyse } from '../analyse';
import type { PathUse } from '../analysis';
import { judgeCommand } from './command';
import { DESTROYS_REASON, destroysWork } from './destructive-git';
import { FileOperations } from './operations';
import { isComputed, judgeMention, judgePathUse, namesNoFile } from './paths';
import { judgeRunsInProject } from './project-folder';

/** A glob can name thousands of files, and those that are allowed explain little. */
const MAX_ALLOWED_PATHS = 20;

export function judgeLine(need: CommandPermission, evaluator: RuleEvaluator): Judgement {
  const { commands, paths, hosts } = analyse(need, evaluator.workspace, evaluator.disk);
  const files = paths.filter((use) => !namesNoFile(use));
  const uses = uniqueBy(files, keyOf);
  const accesses = uses.filter(({ access }) => access !== 'mention');
  const computed = new Set(accesses.filter(isComputed).map(({ access }) => access));
  const confined = (host: string | undefined) => (judged: Judged) =>
    need.sandboxed && host === undefined ? inSandbox(judged) : judged;

  // Paths come first: they tell which commands read what cannot be known.
  const onPaths = uses.flatMap((use) => {
    const isConfined = need.sandboxed && use.host === undefined;
    if (use.access !== 'mention') return judgePathUse({ ...use, isConfined }, evaluator).map(confined(use.host));
    return computed.size > 0 ? judgeMention(use, computed, evaluator).map(confined(use.host)) : [];
  });
  const start = need.host === undefined ? locationsOf(need.folder, evaluator) : [];
  const operations = new FileOperations(evaluator);
  // The text that an inner shell gets may spell a name that the line does not.
  const texts = [need.line, ...commands.flatMap(({ args }) => args.map(({ value = '' }) => value))].join('\n');
  const [secret] = [need.env, evaluator.workspace.env].flatMap((env) => secretsIn(texts, env));
  const onCommands = commands.flatMap((command) => {
    const guarded = secret && command.onlyReads ? { ...command, onlyReads: false, secret } : command;
    if (need.sandboxed && evaluator.readOnlyAgents.length === 0 && destroysWork(command, evaluator)) {
      // What an alias expands to counts too.
      const judged = judgeCommand({ ...guarded, incidental: false }, need, evaluator);
      return judged.map((one) => (one.finding.verdict === 'ask' ? because(one, DESTROYS_REASON) : one));
    }
    return judgeCommand(guarded, need, evaluator, operations.editsOf(command)).map(confined(command.host));
  });
  let allowed = 0;
  return {
    judged: [
      ...onCommands,
      ...judgeRunsInProject(commands, files, evaluator),
      ...[...hosts].map((host) => judgeHost(host, evaluator)),
      ...start.flatMap((location) => judgeOutside(location, evaluator, 'read')).map(confined(undefined)),
      ...onPaths.filter(({ finding }) => finding.verdict !== 'allow' || ++allowed <= MAX_ALLOWED_PATHS),
    ].map(withoutSecrets(need)),
    changedPaths: accesses
      .filter((use) => (use.access === 'change' || use.access === 'edit') && use.host === undefined && !isComputed(use))
      .map(({ arg, folder }) => absolutePath(arg.value ?? '', evaluator.workspace, folder)),
    onlyReads:
      commands.every(({ onlyReads }) => onlyReads) &&
      accesses.every(({ access }) => access === 'read' || access === 'place'),
  };
}

/**
 * Identifies repeated uses of a path. A computed or recursive use also affects its command's verdict, so the command is
 * part of its key.
 */
function keyOf({ access, arg, folder, host, below, command }: PathUse): string {
  const dependsOnCommand = below || arg.value === undefined || !folder;
  return JSON.stringify([access, arg.value ?? arg, folder, host, below, dependsOnCommand && command?.plain]);
}

function inSandbox(judged: Judged): Judged {
  const { verdict, needsPerson, rule } = judged.finding;
  if (verdict !== 'ask' || needsPerson || rule?.source.layer !== 'default') return judged;
  return withVerdict(judged.finding, 'allow', 'It runs in the sandbox, and only a default rule would ask.');
}

function judgeHost(host: string, evaluator: RuleEvaluator): Judged {
  const { finding, always } = judgeSubject('remote', host, evaluator);
  const isComputedHost = /[$`{]/.test(host);
  if (!isComputedHost || finding.verdict === 'deny') return { finding, always };
  const [deny] = evaluator.rules('remote').inForce('deny');
  if (!deny) return { finding };
  return forPerson(finding, 'The host cannot be known beforehand. It might break a deny.', deny.rule);
}

const NAMES_SECRET = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|_URL$/i;

/** The variables in the line that are set and are named like a secret. */
function secretsIn(line: string, env: CommandPermission['env']): string[] {
  const named = new Set([...line.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name));
  return [...named].filter((name) => NAMES_SECRET.test(name) && (env[name]?.length ?? 0) >= 6);
}

/** Replaces a secret's value with its variable's name, because findings are logged and grants are saved. */
function withoutSecrets({ line, env }: CommandPermission): (judged: Judged) => Judged {
  const secrets = secretsIn(line, env);
  return (judged) => {
    const { finding } = judged;
    const subject = secrets.reduce((text, name) => text.replaceAll(env[name] ?? '', () => `$${name}`), finding.subject);
    return subject === finding.subject ? judged : { finding: { ...finding, subject } };
  };
}
