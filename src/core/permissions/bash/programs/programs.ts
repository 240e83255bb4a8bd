import type { Effects, Site } from '../effects';
import { type Arg, Options, tableOf, wordsOf } from '../options';
import { git } from './git';
import { LAUNCHERS, RUNNERS, runner } from './launchers';
import { hasNoPythonModule, isQuery } from './queries';
import { jsonTool, READERS } from './readers';
import { SCRIPTED } from './scripted';
import { TRANSFERS } from './transfers';
import { WRITERS } from './writers';

const PROGRAMS = new Map([...READERS, ...WRITERS, ...TRANSFERS, ...SCRIPTED, ...LAUNCHERS]).set('git', git);
// Names are looked up in lower case on systems that ignore case.
for (const [name, program] of [...PROGRAMS]) PROGRAMS.set(name.toLowerCase(), program);

/** Programs with subcommands, and the options before the subcommand that take a value. */
const GLOBAL_OPTIONS = tableOf({
  'npm pnpm yarn bun': '--prefix -w --workspace -C --dir --cwd --filter -F --registry --loglevel',
  'docker podman': '-H --host -c --context --config -l --log-level',
  'kubectl helm oc': '-n --namespace --context --kube-context --kubeconfig --cluster --user -s --server',
  cargo: '--color --config -C -Z',
  'aws gcloud az': '--profile --region --output --endpoint-url --project --account',
  'gh glab': '-R --repo',
  'go make': '-C',
  'terraform tofu pip pip3 uv poetry systemctl apt apt-get brew dotnet deno gem bundle composer': '',
});

/** They never run their arguments, though they do more than read. */
const TAKE_DATA = wordsOf(`info help tldr apropos whatis gh glab apt apt-get apt-cache dpkg dnf yum apk pacman brew
  pip pip3 cargo gem kill pkill killall pidof lsof printenv mktemp pytest tsc eslint prettier`);

const ONLY_EXACT =
  /^(python|pypy|node|nodejs|tsx|ts-node|php|lua|luajit|Rscript|R|julia|java|osascript|pwsh|powershell|cmd|tclsh|expect|sqlite|psql|mysql|mongosh|redis-cli|kill|pkill|killall|mkfs|fdisk|parted|wipefs|mount|umount|shutdown|reboot|crontab|at|nc|ncat|socat|tmux|screen|vi|vim|nvim|emacs|ed|ex|gdb|lldb|open|xdg-open)([\d.]*|\.\w+)$/;

const PACKAGE_VERBS = /^(install|i|add|remove|uninstall|view|info|ls|list|why|search|outdated|update)$/;

export const isKnownProgram = (name: string) => PROGRAMS.has(name);

/** For interpreters, launchers and programs that work on any file, "Always" proposes only the exact command. */
export const takesNoPrefix = (name: string) => ONLY_EXACT.test(name) || PROGRAMS.has(name);

export const hasSubcommands = (name: string) => name === 'git' || GLOBAL_OPTIONS.has(name);

/** The effects of a program with these arguments. For most programs, none are known. */
export function effectsOf(name: string, args: Arg[], site: Site): Effects {
  if (isQuery(name, args, site)) return { onlyReads: true, takesData: true };
  if (/^python3?$/.test(name) && args[0]?.value === '-m' && args[1]?.value === 'json.tool') {
    const effects = jsonTool(args.slice(2), site);
    return { ...effects, onlyReads: effects.onlyReads && hasNoPythonModule(site) };
  }
  const program = PROGRAMS.get(name);
  if (program) return program(args, site);

  const valued = GLOBAL_OPTIONS.get(name);
  const toolchainless = name === 'cargo' ? args.filter(({ value }) => !value?.startsWith('+')) : args;
  const { operands } = new Options(toolchainless, { valued, stopsAtOperand: true });
  const subcommand = operands[0]?.value ?? '';
  return {
    takesData: TAKE_DATA.includes(name) || (RUNNERS.has(name) && PACKAGE_VERBS.test(subcommand)),
    onlyExact: ONLY_EXACT.test(name),
    withoutGlobals: valued === undefined ? undefined : operands,
    ...(RUNNERS.get(name)?.test(subcommand) && runner(operands.slice(1), site)),
  };
}
