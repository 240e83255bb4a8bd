import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { quietly } from '../../core/base/errors';
import { refusedFileIn } from './git/wrapper';
import type { Zone } from './layout';
import type { SandboxPlan } from './mount-planner';

const CANNOT_WRITE = /read-only file system|device or resource busy|resource busy or locked/i;
const CANNOT_WRITE_ON_MAC = /operation not permitted/i;
const NOT_PERMITTED = /permission denied|operation not permitted|^node: .+: not found$/i;
const NOT_THERE = /no such file/i;
const NO_NETWORK =
  /could not resolve host|name resolution|network is unreachable|\b(getaddrinfo (EAI_AGAIN|ENOTFOUND)|connect ENETUNREACH)\b/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::| port |"?,? port[ =]| \([\d.:]+\), port )(\d+)/g;
/** A match that grep printed or a line of a diff, which only quotes an error message. */
const QUOTATION = /^([^\s:]+:\d+:\S|[^\s:]+:\d+:\s\s|\d+:|[+-][\s\w'"])/;

export interface CommandOutcome {
  line: string;
  output: string;
  failed: boolean;
  /** The line is known only to read, so it cannot have tried to write or to connect. */
  onlyReads: boolean;
  isJob: boolean;
  readOnlyAgent: boolean;
  isMac: boolean;
  plan: SandboxPlan;
  /** Whether one of the user's servers has this port, out of the command's reach. */
  hidesPort(port: number): boolean;
}

/** The system does not report what it blocked, so this infers it from the program's error messages. */
export function explainOutput(outcome: CommandOutcome): string | undefined {
  const { output, failed, onlyReads } = outcome;
  if (/^(bwrap|nsenter|sandbox-exec): /.test(output) && failed)
    return 'The sandbox could not start, so the command did not run.';
  const lines = output.split('\n').filter((line) => !QUOTATION.test(line));
  const stopped = onlyReads
    ? (hiddenFromGit(outcome) ?? hiddenPath(lines, outcome))
    : (protectedFromGit(outcome) ??
      signing(outcome) ??
      write(lines, outcome) ??
      hiddenFromGit(outcome) ??
      hiddenPath(lines, outcome) ??
      network(lines, outcome));
  return stopped;
}

/** For a git command that the sandbox stopped, since the cause may well lie in a hook. */
export function hooksNote({ line, output, failed, plan }: CommandOutcome): string | undefined {
  if (refusedFileIn(output) || output.includes('unable to unlink')) return undefined;
  if (!failed || !/\bgit\b.*\b(commit|merge|rebase|push|cherry-pick|am)\b/.test(line)) return undefined;
  const isHook = (name: string) => /^(pre-|post-|commit-msg|prepare-)[\w-]*$/.test(name);
  const hasHooks = [...plan.git.controls, ...plan.gitPaths].some((path) =>
    quietly(() => readdirSync(path))?.some(isHook),
  );
  return hasHooks ? "The repository's hooks run in the sandbox too, and may need more than it allows." : undefined;
}

function protectedFromGit({ output, line }: CommandOutcome): string | undefined {
  const file = refusedFileIn(output);
  if (!file) return undefined;
  const advice = /\bstash\b/.test(line) ? ` To stash the rest: git stash push -- ':/' ':/!${file}'` : '';
  return `The sandbox stopped git before it changed anything, since it may not rewrite ${file}.${advice}`;
}

function signing({ output, failed }: CommandOutcome): string | undefined {
  const cannotSign = /^error: (gpg failed to sign|(Couldn't|Load key|cannot run (gpg|ssh-keygen))|.*ssh-keygen)/m.test(
    output,
  );
  if (!failed || !cannotSign || !/failed to write commit object|unable to sign the tag/.test(output)) return undefined;
  return 'Git is set to sign, and the sandbox hides the signing key and its agent. Do not turn signing off.';
}

function write(lines: string[], { isMac, isJob, readOnlyAgent }: CommandOutcome): string | undefined {
  const refusals = lines.filter((line) => (isMac ? CANNOT_WRITE_ON_MAC : CANNOT_WRITE).test(line));
  if (refusals.length === 0) return undefined;
  if (readOnlyAgent)
    return "The sandbox stopped a write. This agent's workspace is read-only, but $TMPDIR is writable.";
  if (isJob && refusals.some((line) => line.includes('.git/')))
    return 'The sandbox stopped a write. A job cannot change the repository, so run git without background.';
  const kept = refusals.flatMap((line) => /unable to unlink (?:old )?'(.+)'/.exec(line)?.[1] ?? []);
  if (kept.length > 0)
    return `The sandbox stopped git from changing ${kept.slice(0, 5).join(', ')}. Git may have stopped halfway, so check git status before you commit.`;
  if (refusals.every((line) => /could not (write|lock|commit) config file/.test(line)))
    return "The sandbox stopped a write to git's config, so no setting, remote or upstream was saved. The rest of the command may have worked.";
  return "The sandbox stopped a write. Paths outside the workspace, config files, git's config and hooks, and denied paths are read-only, but $TMPDIR is writable.";
}

/** Mounting an empty file instead would be worse: git diff would print the secret as removed lines. */
function hiddenFromGit({ output, plan }: CommandOutcome): string | undefined {
  const isHidden = (name = '\0') =>
    plan.layout.zones.some(({ path, access }) => access === 'none' && path.endsWith(`/${name}`));
  const tracked = /^fatal: cannot hash (.+)/m.exec(output)?.[1];
  if (isHidden(tracked))
    return `The sandbox hides ${tracked}, which git tracks. Leave it out, as in: git diff -- ':!${tracked}'`;
  const added = /^error: '?(.+?)'?: (can only add regular files|unsupported file type)/m.exec(output)?.[1];
  if (!isHidden(added)) return undefined;
  return `The sandbox hides ${added}, which git does not ignore. Leave it out, as in: git add -A -- ':!${added}'`;
}

/** Programs name a path as it was given to them, so only its end is looked for. */
function hiddenPath(lines: string[], { plan }: CommandOutcome): string | undefined {
  const [refusals, misses] = [NOT_PERMITTED, NOT_THERE].map((error) => lines.filter((line) => error.test(line)));
  const isNamed = ({ path, isFolder }: Zone) =>
    refusals?.some((line) =>
      path === '/run'
        ? /(^|[\s'"])(\/var)?\/run\b/.test(line)
        : line.split(/[\s/:'"‘’`]/).includes(basename(path).split(' ').at(-1) ?? ''),
    ) ||
    (isFolder && path !== '/run' && misses?.some((line) => line.includes(`${path.split('/').slice(-2).join('/')}/`)));
  const hidden = plan.layout.zones.find((zone) => zone.access === 'none' && isNamed(zone))?.path;
  if (hidden) return `The sandbox stopped access to ${hidden}.`;
  if (lines.some((line) => /\/run\/\S*(sock|bus)/.test(line) && /connect|dial/i.test(line)))
    return "The sandbox stopped a connection to one of this machine's services. Their socket files are hidden.";
  return lines.some((line) => /^sudo: .*(no new privileges|must be owned by uid 0)/.test(line))
    ? 'The sandbox stopped sudo. No command in it can gain rights.'
    : undefined;
}

function network(lines: string[], { line, failed, hidesPort }: CommandOutcome): string | undefined {
  const refusals = lines.filter((text) => /refused|(failed to|couldn't|could not) connect/i.test(text));
  // With `curl -s` and the like, only the line names the port.
  const named = [...refusals, failed && lines.join('').trim() === '' ? line : ''].join('\n');
  const ports = new Set([...named.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)));
  const port = [...ports].slice(0, 5).find(hidesPort);
  if (port)
    return `The sandbox stopped a connection to localhost:${port}, which is one of the user's own servers. Only allowed_hosts can let it through.`;
  if (!failed || !lines.some((text) => NO_NETWORK.test(text))) return undefined;
  return 'The sandbox stopped a direct connection. Only programs that use HTTP_PROXY and HTTPS_PROXY can reach other machines.';
}
