import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import type { Display } from '../../src/protocol/display';
import { showInvisibles } from '../../src/protocol/explain';
import { type CallItem, isOpen } from '../../src/protocol/transcript';
import { commandTitle, describeCall, iconOfTool } from '../../src/protocol/transcript-calls';
import { Icon, IconButton } from '../controls/button';
import { useShownPath } from '../controls/file-link';
import { Fold } from '../controls/fold';
import { JobLinks, JobsContext } from '../controls/job-links';
import { Output } from '../controls/output';
import { counted } from '../format';
import { openFile } from '../host';
import { Diff, LineCounts } from './diff';
import { Findings } from './findings';
import { TodoList } from './todo-list';

const FITS_IN_HEAD = 16;
const SETBACKS: Partial<Record<CallItem['status'], string>> = {
  failed: 'Failed',
  denied: 'Denied',
  rejected: 'Rejected',
  interrupted: 'Interrupted',
};

export function CallCard({ call, children }: { call: CallItem; children?: ComponentChildren }) {
  const { verb, subject, folder } = describeCall(call);
  const { name, status, display } = call;
  const shownPath = useShownPath();
  const head = subject.slice(0, 300);
  const shown = name === 'bash' ? commandTitle(head, folder && shownPath(folder)) : shownPath(head);
  const summary = (
    <>
      <Icon name={status === 'running' ? 'loading' : iconOfTool(name)} spin={status === 'running'} />
      <span class="clip" title={shown}>
        <span class="verb">{verb}</span> <span class={name === 'bash' ? 'subject mono' : 'subject'}>{shown}</span>
      </span>
    </>
  );
  const open = status === 'denied' || display?.kind === 'diff' || (status === 'running' && !!call.output);
  return (
    <div class="step" data-tool={name} data-status={status} aria-busy={isOpen(call)}>
      <Fold summary={summary} aside={<Outcome call={call} />} open={open}>
        {children}
        <Details call={call} />
      </Fold>
      {display?.kind === 'command' && <Notice {...display} />}
    </div>
  );
}

/** A notice that a job is running or waiting holds only as long as the job does. */
function Notice({ notice, job: id, command }: Extract<Display, { kind: 'command' }>) {
  // Ids start again when a session is reopened.
  const job = useContext(JobsContext).find((other) => other.id === id && other.command === command);
  if (!notice) return null;
  if (!job) return <div class="mark">{id ? withoutJobState(notice, id) : notice}</div>;
  return (
    <div class="mark line">
      <span class="grow">{notice}</span>
      <JobLinks job={job} />
    </div>
  );
}

const withoutJobState = (notice: string, id: string) =>
  notice.replace(
    /(Running|(Waiting for input|Still running) in the terminal,) as job-\d+\.|job-\d+ is still running\./,
    `${id} has ended.`,
  );

function Outcome({ call: { status, display, steps } }: { call: CallItem }) {
  if (display?.kind === 'command' && display.exitCode) return <span class="badge bad">Exit {display.exitCode}</span>;
  const setback = SETBACKS[status];
  if (setback) return <span class={status === 'interrupted' ? 'badge' : 'badge bad'}>{setback}</span>;
  if (steps) return <span class="badge">{counted(steps.filter((step) => step.kind === 'call').length, 'step')}</span>;
  if (display?.kind === 'diff') return <LineCounts files={display.files} />;
  if (display?.kind !== 'file') return null;
  return <IconButton icon="go-to-file" label="Open file" onClick={() => openFile(display.path, display.line)} />;
}

function Details({ call }: { call: CallItem }) {
  const { output, display, findings = [], status, steps } = call;
  const rich = display && richDisplay(display);
  if (rich) return rich;
  if (steps && (status === 'done' || isOpen(call))) return null;
  const against = findings.filter(({ verdict }) => verdict === (status === 'denied' ? 'deny' : 'ask'));
  const explained = status === 'denied' && against.length > 0;
  return (
    <>
      {!explained && <Input call={call} />}
      <Findings findings={against} />
      {output && !explained && (
        <Output label="Output" follow={status === 'running'}>
          {output.replace(/^\n+/, '')}
        </Output>
      )}
    </>
  );
}

/** Left out where the card's head or its result already says it all. */
function Input({ call: { name, input, display, status } }: { call: CallItem }) {
  const { command } = input;
  if (display?.kind === 'file' || (name === 'question' && status === 'done')) return null;
  if (name !== 'bash' || typeof command !== 'string')
    return <Output label="Input">{JSON.stringify(input, null, 2)}</Output>;
  if (command.length <= FITS_IN_HEAD && !command.includes('\n')) return null;
  return (
    <Output label="Command" class="command">
      {showInvisibles(command)}
    </Output>
  );
}

function richDisplay(display: Display) {
  if (display.kind === 'todos') return <TodoList todos={display.todos} label="Todos at this step" />;
  if (display.kind !== 'diff') return undefined;
  return (
    <>
      {display.files.map((file) => (
        <Diff key={file.path} file={file} context={1} />
      ))}
    </>
  );
}
