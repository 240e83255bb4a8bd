import { useState } from 'preact/hooks';
import { showInvisibles } from '../../src/protocol/explain';
import { fitsSettings, type Grant, type GrantProposal, type GrantScope } from '../../src/protocol/permissions';
import type { ApprovalAnswer, ApprovalRequest } from '../../src/protocol/requests';
import { iconOfTool } from '../../src/protocol/transcript-calls';
import { Button, Icon, IconButton } from '../controls/button';
import { type Option, Picker } from '../controls/picker';
import { ScrollArea } from '../controls/scroll-area';
import { isSubmit } from '../controls/text-area';
import { baseName } from '../format';
import { keepUnsent, run, useKept } from '../host';
import { Findings } from '../transcript/findings';
import { headingOf, PreviewOf, SandboxOffer } from './preview';

const SCOPES: Option<GrantScope>[] = [
  { value: 'session', label: 'This session', detail: 'Other sessions still ask' },
  { value: 'workspace', label: 'This workspace', detail: 'Kept privately, outside the repository' },
  { value: 'settings', label: 'Workspace settings', detail: 'Written to the settings, to share with your team' },
];

export function ApprovalCard({
  request,
  onAnswer,
}: {
  request: ApprovalRequest;
  onAnswer(answer: ApprovalAnswer): void;
}) {
  const { id, tool, title, preview, findings, proposals } = request;
  const [note, setNote] = useKept(`note:${id}`, '');
  const [grants, setGrants] = useState<Grant[]>(proposals.map(({ name, pattern }) => ({ name, pattern })));
  const [scope, setScope] = useState<GrantScope>('session');
  const scopes = SCOPES.filter(({ value }) => value !== 'settings' || fitsSettings(proposals));
  const reject = () => onAnswer({ kind: 'reject', note: note.trim() || undefined });
  return (
    <>
      <div class="line">
        <Icon name={iconOfTool(tool)} />
        <h2 class="grow">{headingOf(request)}</h2>
        {preview?.kind === 'diff' && (
          <IconButton icon="diff" label="Open diff" onClick={() => run('reins.previewRequest', { requestId: id })} />
        )}
      </div>
      <ScrollArea class="request-body" label="Details">
        {preview && <PreviewOf preview={preview} />}
        {!preview && !findings.some(({ subject }) => subject.endsWith(title)) && (
          <PreviewOf preview={{ kind: 'text', text: title }} />
        )}
        <Findings findings={findings} />
        {preview?.kind === 'command' && preview.offersSandbox && <SandboxOffer />}
      </ScrollArea>
      {proposals.length > 0 && (
        <ScrollArea class="grants" label="Rules to save">
          <span class="muted">“Always” saves{proposals.length > 1 && ` these ${proposals.length} rules`}</span>
          {proposals.map((proposal, index) => (
            <RulePicker
              key={index}
              proposal={proposal}
              pattern={grants[index]?.pattern ?? proposal.pattern}
              onPick={(pattern) => setGrants(grants.with(index, { name: proposal.name, pattern }))}
            />
          ))}
          <span class="line">
            <span class="muted">for</span>
            <Picker name="Scope" value={scope} options={scopes} onPick={setScope} />
          </span>
        </ScrollArea>
      )}
      <div class="actions">
        <Button primary onClick={() => onAnswer({ kind: 'once' })}>
          Allow once
        </Button>
        {proposals.length > 0 && (
          <Button onClick={() => onAnswer({ kind: 'always', grants, scope })}>Always allow</Button>
        )}
        <Button onClick={reject}>Reject</Button>
      </div>
      <input
        type="text"
        class="field"
        aria-label="Note for the model"
        placeholder="Or say what to do instead"
        value={note}
        onInput={({ currentTarget: { value } }) => {
          setNote(value);
          keepUnsent(id, value);
        }}
        onKeyDown={(event) => isSubmit(event) && note.trim() && reject()}
      />
    </>
  );
}

function RulePicker({
  proposal,
  pattern,
  onPick,
}: {
  proposal: GrantProposal;
  pattern: string;
  onPick(pattern: string): void;
}) {
  const folder = proposal.root ? ` (in ${baseName(proposal.root)})` : '';
  const label = (choice: string) => showInvisibles(`${proposal.name}: ${choice}${folder}`);
  if (proposal.choices.length < 2) return <code class="rule">{label(pattern)}</code>;
  const options = proposal.choices.map((value) => ({ value, label: label(value) }));
  return <Picker name="Rule" class="rule" value={pattern} options={options} onPick={onPick} />;
}
