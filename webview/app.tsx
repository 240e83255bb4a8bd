import { useErrorBoundary, useLayoutEffect, useReducer } from 'preact/hooks';
import type { ChatSnapshot } from '../src/protocol/view';
import { Composer } from './composer/composer';
import { Footer } from './composer/footer';
import { Trays } from './composer/trays';
import { Button } from './controls/button';
import { OtherRootsContext, RootContext } from './controls/file-link';
import { JobsContext } from './controls/job-links';
import { giveBackUnsent, keep, post, useHostMessages, useWindowFocus } from './host';
import { Requests } from './requests/requests';
import { ChecksContext } from './transcript/evidence';
import { FailureCard } from './transcript/failure';
import { Transcript } from './transcript/transcript';
import { UndoneContext } from './transcript/turn-end';
import { initialView, reduceView } from './view-state';
import { Unavailable, Welcome } from './welcome';

const reportFocus = () => post({ type: 'focused' });

export function App() {
  const [error, reset] = useErrorBoundary();
  if (!error) return <Chat />;
  return (
    <main class="welcome">
      <FailureCard failure={{ kind: 'bug', message: `The chat could not be drawn: ${error}. The session is safe.` }}>
        <Button onClick={reset}>Reload chat</Button>
      </FailureCard>
    </main>
  );
}

function Chat() {
  const [{ session, unavailable, offers, undone, activeFile }, dispatch] = useReducer(reduceView, initialView);
  useHostMessages(dispatch);
  useWindowFocus(reportFocus);
  useLayoutEffect(() => post({ type: 'ready' }), []);
  const id = session?.state.id;
  useLayoutEffect(() => {
    if (id) keep('sessionId', id);
  }, [id]);
  useLayoutEffect(() => {
    if (!session) return;
    const present = [...session.requests, ...session.state.queue].map((waiting) => waiting.id);
    giveBackUnsent(session.state.id, present);
  }, [id, session?.requests, session?.state.queue]);

  if (unavailable) return <Unavailable failure={unavailable.failure} />;
  if (!session) return null;
  const { state, items, requests } = session;
  const isEmpty = items.length === 0 && state.activity.kind === 'idle';
  return (
    <RootContext.Provider value={state.root}>
      <OtherRootsContext.Provider value={state.otherRoots}>
        <main class="chat" data-activity={state.activity.kind}>
          {isEmpty ? (
            <Welcome state={state} offers={offers} />
          ) : (
            <UndoneContext.Provider value={undone}>
              <ChecksContext.Provider value={state.checks}>
                <JobsContext.Provider value={state.jobs}>
                  <Transcript key={id} session={session} onTrim={() => dispatch({ type: 'trim' })} />
                </JobsContext.Provider>
              </ChecksContext.Provider>
            </UndoneContext.Provider>
          )}
          <div class="dock">
            <Requests requests={requests} />
            <Trays state={state} />
            <Composer state={state} offers={offers} activeFile={activeFile} />
            <Footer state={state} />
          </div>
          <div class="unseen" role="status">
            {announcement(session)}
          </div>
        </main>
      </OtherRootsContext.Provider>
    </RootContext.Provider>
  );
}

function announcement({ state, requests, items }: ChatSnapshot): string {
  const request = requests.at(-1);
  if (request?.kind === 'approval')
    return `Reins asks to use ${request.tool}. Shift+Tab leads there from the message box.`;
  if (request) return 'Reins has a question. Shift+Tab leads there from the message box.';
  if (state.activity.kind !== 'idle') return 'Reins is busy.';
  return items.length > 0 ? 'Reins is ready.' : '';
}
