import type { ShellKind } from '../../src/protocol/entries';
import type { McpStatus, SandboxStatus, SessionState } from '../../src/protocol/events';
import type { ApprovalMode } from '../../src/protocol/permissions';
import { Icon } from '../controls/button';
import { type Option, Picker } from '../controls/picker';
import { Popup } from '../controls/popup';
import { run, tell } from '../host';
import { UsageMeter } from './usage-meter';

const SHELLS: Option<ShellKind>[] = [
  { value: 'stateless', label: 'Stateless', detail: 'Each command runs in a fresh process' },
  { value: 'terminal', label: 'Terminal', detail: 'A visible terminal that keeps its folder, variables and ssh' },
];

const APPROVALS: Option<ApprovalMode>[] = [
  { value: 'off', label: 'Ask', detail: 'Ask for everything that the rules do not allow' },
  { value: 'edits', label: 'Accept edits', detail: 'Edits need no approval in this workspace' },
  {
    value: 'all',
    label: 'Accept all',
    detail: 'In this session only. Denies hold, and what needs a person still asks',
  },
  { value: 'free', label: 'Work freely', detail: 'In this workspace: sandbox on, edits accepted, review afterwards' },
];

export function Footer({ state }: { state: SessionState }) {
  const { shell, autoAccept, mcp, unattended } = state;
  const mode = autoAccept === 'edits' && shell.sandbox.state === 'on' ? 'free' : autoAccept;
  return (
    <div class="footer">
      {unattended ? (
        <Status icon="robot" text="Unattended" title="Asks are approved once, and nothing waits for you" />
      ) : (
        <Picker
          name="Approvals"
          icon={{ off: 'shield', edits: 'unlock', all: 'unlock', free: 'lock' }[mode]}
          class={mode === 'off' || mode === 'free' ? '' : 'warning'}
          value={mode}
          options={APPROVALS}
          onPick={(value) => run('reins.chooseApprovals', { mode: value })}
        />
      )}
      <Picker
        name="Shell"
        icon="terminal"
        value={shell.kind}
        options={SHELLS}
        onPick={(value) => tell({ type: 'choose', choices: { shell: value } })}
      />
      {shell.host && <Status icon="remote" text={shell.host} title={`Commands run on ${shell.host}`} />}
      {mode !== 'free' && <Sandbox sandbox={shell.sandbox} />}
      {shell.sandbox.state === 'on' && shell.sandbox.ports?.map((port) => <Server key={port} port={port} />)}
      {mcp.length > 0 && <Mcp servers={mcp} />}
      <UsageMeter state={state} />
    </div>
  );
}

function Status({ icon, text, title }: { icon: string; text: string; title: string }) {
  return (
    <span class="pill" title={title}>
      <Icon name={icon} />
      <span class="clip">{text}</span>
    </span>
  );
}

function Sandbox({ sandbox }: { sandbox: SandboxStatus }) {
  if (sandbox.state === 'off') return null;
  if (sandbox.state === 'on') return <Status icon="lock" text="Sandbox" title="Commands run inside the sandbox" />;
  const face = (
    <>
      <Icon name="warning" />
      No sandbox
    </>
  );
  return (
    <Popup label="No sandbox" role="dialog" class="warning" face={face}>
      {() => <p class="panel">{sandbox.reason}</p>}
    </Popup>
  );
}

function Server({ port }: { port: number }) {
  const title = `Open localhost:${port} in the browser`;
  return (
    <button
      type="button"
      class="pill"
      title={title}
      aria-label={title}
      onClick={() => run('reins.openServer', { port })}
    >
      <Icon name="globe" />
      {port}
    </button>
  );
}

function Mcp({ servers }: { servers: McpStatus[] }) {
  const count = (...states: McpStatus['state'][]) => servers.filter(({ state }) => states.includes(state)).length;
  const troubled = count('failed', 'needs-sign-in') > 0;
  const title = servers.map(({ name, state, reason }) => `${name}: ${reason ?? state.replaceAll('-', ' ')}`).join('\n');
  return (
    <button
      type="button"
      class={troubled ? 'pill warning' : 'pill'}
      title={title}
      onClick={() => run('reins.mcpServers')}
    >
      <Icon name={troubled ? 'warning' : 'plug'} />
      MCP {count('ready')}/{servers.length - count('disabled')}
    </button>
  );
}
