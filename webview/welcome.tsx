import type { Failure, SessionSummary } from '../src/protocol/entries';
import type { SessionState } from '../src/protocol/events';
import type { Offers } from '../src/protocol/view';
import { timeAgo } from '../src/protocol/view-time';
import { Button, Icon } from './controls/button';
import { baseName } from './format';
import { post, run } from './host';
import { FailureCard } from './transcript/failure';

const WAYS_TO_A_MODEL = [
  { via: 'editor', icon: 'vscode', label: 'Use an editor model', detail: 'Copilot or another extension, with no key' },
  { via: 'key', icon: 'key', label: 'Paste an API key', detail: 'Anthropic, OpenAI, Google, OpenRouter, Azure' },
  { via: 'local', icon: 'server', label: 'Choose a local server', detail: 'Ollama, LM Studio or any compatible URL' },
  { via: 'cloud', icon: 'cloud', label: 'Use a cloud account', detail: 'Amazon Bedrock, Vertex AI, Azure' },
] as const;

export function Welcome({ state, offers }: { state: SessionState; offers: Offers }) {
  return (
    <div class="welcome">
      <Logo />
      {offers.failure ? (
        <FailureCard failure={offers.failure} />
      ) : state.model ? (
        <Ready state={state} />
      ) : (
        <ModelSetUp />
      )}
      {offers.recent.length > 0 && <Recent sessions={offers.recent} />}
    </div>
  );
}

export function Unavailable({ failure }: { failure?: Failure }) {
  return (
    <main class="welcome">
      <Logo />
      {failure ? (
        <FailureCard failure={failure}>
          <Button onClick={() => post({ type: 'ready' })}>Try again</Button>
        </FailureCard>
      ) : (
        <>
          <h1>Open a folder to begin</h1>
          <p>Reins reads, edits and runs commands in the folder that you open.</p>
          <Button primary onClick={() => post({ type: 'open-folder' })}>
            Open Folder
          </Button>
        </>
      )}
    </main>
  );
}

function Ready({ state: { root, worktree } }: { state: SessionState }) {
  return (
    <>
      <h1>
        What shall we do in {worktree && 'a worktree of '}
        {baseName(worktree?.project ?? root)}?
      </h1>
      <p>
        {worktree
          ? 'Your files stay as they are until you apply the work.'
          : "Your rules decide what runs unasked, and a turn's changes can be undone."}
      </p>
      <ul class="hints">
        <li>
          <kbd>@</kbd> attaches files, problems or changes
        </li>
        <li>
          <kbd>/</kbd> runs a command or skill
        </li>
      </ul>
      {!worktree && (
        <button type="button" class="link" onClick={() => run('reins.newWorktreeSession')}>
          Work in a separate worktree
        </button>
      )}
    </>
  );
}

function ModelSetUp() {
  return (
    <>
      <h1>Set up a model</h1>
      <p>Reins checks your choice with one small request.</p>
      <div class="ways">
        {WAYS_TO_A_MODEL.map(({ via, icon, label, detail }) => (
          <button key={via} type="button" class="way" onClick={() => run('reins.setUpModel', { via })}>
            <Icon name={icon} />
            <span>
              <strong>{label}</strong>
              <span class="muted">{detail}</span>
            </span>
          </button>
        ))}
      </div>
    </>
  );
}

function Recent({ sessions }: { sessions: SessionSummary[] }) {
  return (
    <nav class="recent" aria-label="Recent sessions">
      <div class="line">
        <h2 class="grow">Recent sessions</h2>
        <button type="button" class="link" onClick={() => run('reins.showHistory')}>
          Show all
        </button>
      </div>
      {sessions.map(({ id, title, updated }) => (
        <button key={id} type="button" class="line hoverable" onClick={() => post({ type: 'open-session', id })}>
          <span class="grow clip">{title}</span>
          <span class="muted fixed age">{timeAgo(updated)}</span>
        </button>
      ))}
    </nav>
  );
}

function Logo() {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <circle cx="5" cy="6.5" r="3" />
      <circle cx="19" cy="6.5" r="3" />
      <path d="M8 6.5h8M5 9.5c0 5 9.5 6 9.5 9.5a2.5 2.5 0 0 1-5 0c0-3.5 9.5-4.5 9.5-9.5" />
    </svg>
  );
}
