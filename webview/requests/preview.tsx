import { useContext } from 'preact/hooks';
import type { Preview } from '../../src/protocol/display';
import { showInvisibles } from '../../src/protocol/explain';
import type { ApprovalRequest } from '../../src/protocol/requests';
import { Icon } from '../controls/button';
import { RootContext, useShownPath } from '../controls/file-link';
import { counted } from '../format';
import { run } from '../host';
import { Diff } from '../transcript/diff';

/** Below this width lines wrap so often that three unchanged ones would fill the card. */
const NARROW = 260;

export function headingOf({ preview, tool }: ApprovalRequest): string {
  switch (preview?.kind) {
    case 'command':
      if (preview.inputFor) return `Send this to ${preview.inputFor.job}?`;
      return preview.host ? `Run this command on ${showInvisibles(preview.host)}?` : 'Run this command?';
    case 'diff':
      return preview.files.length === 1 ? 'Make this change?' : `Change ${counted(preview.files.length, 'file')}?`;
    case 'connection':
      return `Let this command connect to ${showInvisibles(preview.host)}?`;
    case 'switch':
      return `Switch from ${preview.from} to ${preview.to}?`;
    default:
      return `Allow this use of ${showInvisibles(tool)}?`;
  }
}

export function PreviewOf({ preview }: { preview: Preview }) {
  switch (preview.kind) {
    case 'command':
      return <Command {...preview} />;
    case 'switch':
      return <Switch {...preview} />;
    case 'connection':
      return <pre class="output command">{showInvisibles(preview.command)}</pre>;
    case 'text':
      return <pre class="output">{showInvisibles(preview.text)}</pre>;
    case 'diff':
      return (
        <>
          {preview.files.map((file) => (
            <Diff key={file.path} file={file} context={innerWidth < NARROW ? 1 : 3} />
          ))}
        </>
      );
  }
}

function Command({ command, folder, host, inputFor }: Extract<Preview, { kind: 'command' }>) {
  const root = useContext(RootContext);
  const shownPath = useShownPath();
  const lines = command.split('\n').length;
  return (
    <>
      {inputFor?.question && (
        <>
          <div class="muted">Its last output</div>
          <pre class="output">{showInvisibles(inputFor.question)}</pre>
          <div class="muted">The answer{command === '' && ' is Enter alone'}</div>
        </>
      )}
      {lines > 3 && <div class="muted">{lines} lines</div>}
      <pre class="output command">{showInvisibles(command)}</pre>
      {(host || folder !== root) && (
        <div class="mark">
          <Icon name={host ? 'remote' : 'folder'} />
          <span>In {host ? showInvisibles(`${host}:${folder}`) : shownPath(folder)}</span>
        </div>
      )}
    </>
  );
}

export function SandboxOffer() {
  return (
    <div class="mark">
      <Icon name="lock" />
      <span>
        In the sandbox, most commands need no approval.{' '}
        <button type="button" class="link" onClick={() => run('reins.enableSandbox')}>
          Enable sandbox
        </button>
      </span>
    </div>
  );
}

function Switch({ from, to, reason, addedPermissions }: Extract<Preview, { kind: 'switch' }>) {
  return (
    <>
      <p class="verbatim">{reason}</p>
      {from === 'plan' && (
        <p>
          <button type="button" class="link" onClick={() => run('reins.openPlan')}>
            Edit the plan
          </button>{' '}
          <span class="muted">or comment on it. The {to} agent gets your version.</span>
        </p>
      )}
      <div class="muted">
        {addedPermissions.length > 0 ? `Unlike ${from}, ${to} may:` : `${to} may do nothing that ${from} may not.`}
      </div>
      {addedPermissions.length > 0 && (
        <ul class="gains">
          {addedPermissions.map((gain) => (
            <li key={gain}>{gain}</li>
          ))}
        </ul>
      )}
    </>
  );
}
