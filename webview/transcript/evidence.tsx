import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import {
  type CheckRun,
  type ChecksState,
  checkOutcome,
  type Evidence,
  evidenceHeading,
  runOutcome,
} from '../../src/protocol/checks';
import { showInvisibles } from '../../src/protocol/explain';
import { Icon } from '../controls/button';
import { FileLink } from '../controls/file-link';
import { Fold } from '../controls/fold';
import { Output } from '../controls/output';
import { counted } from '../format';
import { run } from '../host';

const ICONS = { passed: 'pass-filled', failed: 'error', unchecked: 'circle-large-outline', stale: 'history' };

export const ChecksContext = createContext<ChecksState | undefined>(undefined);

/** Reins's own account of whether the turn's work passes, whatever the model said. */
export function EvidenceCard({ evidence }: { evidence: Evidence }) {
  const { checks, commands, pending, problems, unsaved, testChanges } = evidence;
  const latest = useContext(ChecksContext);
  const outcome = checkOutcome(evidence);
  const isLatest = latest?.time === evidence.time;
  const status = outcome !== 'unchecked' && (!isLatest || latest.stale) ? 'stale' : outcome;
  return (
    <fieldset class="evidence" aria-label="Checks" data-status={status}>
      <div class="line head">
        <Icon name={ICONS[status]} />
        <span class="grow">
          {evidenceHeading(evidence)}
          {problems.length > 0 && `, ${counted(problems.length, 'new problem')}`}
        </span>
        {status === 'stale' && (
          <span class="badge" title="Files have changed since.">
            Stale
          </span>
        )}
      </div>
      {[...checks, ...commands].map((each) => (
        <Run key={each.name} check={each} />
      ))}
      {pending.map((name) => (
        <div key={name} class="mark">
          <Icon name="circle-large-outline" />
          <span class="verbatim">
            {showInvisibles(name)} {name === evidence.interrupted ? 'was interrupted' : 'did not run'}
          </span>
        </div>
      ))}
      {problems.map(({ path, line, message }) => (
        <Remark key={`${path}:${line}:${message}`} icon="error" path={path} line={line} text={message} />
      ))}
      {unsaved.map((path) => (
        <Remark key={path} icon="warning" path={path} text="not saved, so no command saw the change" />
      ))}
      {testChanges.map(({ path, change }) => (
        <Remark key={path + change} icon="warning" path={path} text={change} />
      ))}
      {isLatest && checks.length + pending.length === 0 && (
        <button type="button" class="link" onClick={() => run('reins.setUpChecks')}>
          Set up checks
        </button>
      )}
    </fieldset>
  );
}

export function FailedChecks({ checks }: { checks: CheckRun[] }) {
  return (
    <fieldset class="evidence" aria-label="Failed checks">
      <div class="line head">
        <Icon name="reply" />
        <span class="grow">Reins sent {counted(checks.length, 'failed check')} back to the model</span>
      </div>
      {checks.map((each) => (
        <Run key={each.name} check={each} />
      ))}
    </fieldset>
  );
}

function Run({ check }: { check: CheckRun }) {
  const { name, command, status, output, reused, masked } = check;
  const failed = status === 'failed' && !masked;
  const summary = (
    <>
      <Icon name={masked ? 'question' : failed ? 'close' : 'check'} />
      <span class="clip" title={showInvisibles(command)}>
        {showInvisibles(name)}
      </span>
    </>
  );
  return (
    <div class="run">
      <Fold summary={summary} aside={<span class={failed ? 'badge bad' : 'badge'}>{runOutcome(check)}</span>}>
        {reused && <div class="muted">The model ran it on these files, so Reins did not run it again.</div>}
        {masked && <div class="muted">The line ends with another command, whose exit code hides this one's.</div>}
        <Output label="Output">{`$ ${showInvisibles(command)}\n${output}`}</Output>
      </Fold>
    </div>
  );
}

function Remark({ icon, path, line, text }: { icon: string; path: string; line?: number; text: string }) {
  return (
    <div class="mark">
      <Icon name={icon} />
      <span class="verbatim">
        <FileLink path={path} line={line} />: {text}
      </span>
    </div>
  );
}
