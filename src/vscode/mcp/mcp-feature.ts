import * as vscode from 'vscode';
import type { McpApi, Session } from '../../engine';
import { messageOf, ReinsError } from '../../engine/light';
import type { McpStatus } from '../../protocol/events';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { onClick, pickedItems, plainText, say } from '../ui';

const STATES: Record<McpStatus['state'], { icon: string; text: string }> = {
  connecting: { icon: 'loading~spin', text: 'connecting' },
  ready: { icon: 'pass', text: 'ready' },
  'needs-sign-in': { icon: 'key', text: 'needs sign-in' },
  failed: { icon: 'error', text: 'failed' },
  disabled: { icon: 'circle-slash', text: 'disabled in config' },
};

const SIGN_IN = { label: 'Sign in', description: "keeps the tokens in the editor's secret storage" };
const SIGN_IN_FOR_BOTH = {
  label: 'Sign in for the command line too',
  description: 'keeps them in a file that only you can read',
};
const SIGN_OUT = { label: 'Sign out' };
const RESTART = { label: 'Restart' };

type Account = NonNullable<Awaited<ReturnType<McpApi['account']>>>;
type Row = vscode.QuickPickItem & { status: McpStatus };

export function mcpFeature({ sessions }: { sessions: Sessions }): Feature {
  async function showServers(argument: unknown): Promise<void> {
    const session = await sessions.named(argument);
    const { mcp } = session;
    // Opening the list starts the servers, so that their state can be seen before a first prompt.
    void mcp.start();
    if (mcp.status().length === 0) return sayNoneIsSet();

    const status = await pickServer(session);
    if (!status || status.state === 'disabled') return;
    const { name } = status;
    const account = await mcp.account(name);
    const needsSignIn = status.state === 'needs-sign-in';
    const signedIn = account?.isSignedIn && !needsSignIn;
    const signing = account ? [signedIn ? SIGN_OUT : SIGN_IN, SIGN_IN_FOR_BOTH] : [];
    const actions = needsSignIn ? [...signing, RESTART] : [RESTART, ...signing];
    const action = await vscode.window.showQuickPick(actions, { title: plainText(`MCP server ${name}`) });
    if (!action) return;
    if (action === SIGN_OUT) await account?.signOut();
    else if (account && action !== RESTART) await signInWithBrowser(name, account, action === SIGN_IN_FOR_BOTH);
    const affected = action === RESTART ? [session] : sessions.all();
    await Promise.all(affected.map((each) => each.mcp.restart(name)));
    const after = mcp.status().find((each) => each.name === name);
    if (after) say(plainText(`MCP server ${name}: ${summaryOf(after)}. ${after.reason ?? ''}`));
  }
  return { commands: { 'reins.mcpServers': showServers } };
}

function sayNoneIsSet(): void {
  const message =
    'No MCP server is in force. Add one under "mcp" in reins.json. A project\'s servers count once you confirm them.';
  onClick(vscode.window.showInformationMessage(message, 'Review Project Config'), 'reins.confirmConfig');
}

function summaryOf({ state, tools }: McpStatus): string {
  return state === 'ready' ? `ready, ${tools} ${tools === 1 ? 'tool' : 'tools'}` : STATES[state].text;
}

function pickServer(session: Session): Promise<McpStatus | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = 'Reins: MCP Servers';
  picker.placeholder = 'Pick a server to restart it or to sign in';
  let shown = '';
  const update = () => {
    const statuses = session.mcp.status();
    if (shown === JSON.stringify(statuses)) return;
    shown = JSON.stringify(statuses);
    const active = picker.activeItems[0]?.status.name;
    picker.items = statuses.map((status) => ({
      label: `$(${STATES[status.state].icon}) ${plainText(status.name)}`,
      description: summaryOf(status),
      detail: status.state === 'failed' ? plainText(status.reason ?? '') : undefined,
      status,
    }));
    if (active) picker.activeItems = picker.items.filter(({ status }) => status.name === active);
  };
  const unsubscribe = session.subscribe((event) => event.type === 'state' && update());
  update();
  return pickedItems(picker)
    .then((rows) => rows?.[0]?.status)
    .finally(unsubscribe);
}

async function signInWithBrowser(name: string, account: Account, forCommandLine: boolean): Promise<void> {
  const title = plainText(`Signing in to ${name}`);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    async (_, token) => {
      const cancel = new AbortController();
      token.onCancellationRequested(() => cancel.abort());
      const ended = new vscode.CancellationTokenSource();
      async function open(page: URL, returnUrl: string, arrive: (address: string) => boolean): Promise<void> {
        // In a remote window this forwards the port that the browser comes back to.
        const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(returnUrl));
        // As a string the address keeps its escapes, which a Uri would undo.
        await vscode.commands.executeCommand('vscode.open', page.href);
        void vscode.window
          .showInformationMessage(
            'Continue in your browser. If the page did not open, paste its address there.',
            'Copy Address',
          )
          .then((choice) => choice && vscode.env.clipboard.writeText(page.href));
        const place = (address: string) => address.replace('//localhost', '//127.0.0.1');
        if (place(forwarded.toString(true)) === place(returnUrl)) return;
        void askForAddress(arrive, ended.token).then(
          (arrived) => arrived || ended.token.isCancellationRequested || cancel.abort(),
        );
      }
      try {
        await account.signIn({ open, signal: cancel.signal }, forCommandLine);
      } catch (error) {
        if (!cancel.signal.aborted)
          throw new ReinsError('config', `Signing in to the MCP server "${name}" failed: ${messageOf(error)}`);
      } finally {
        ended.cancel();
      }
    },
  );
}

/** For a browser that cannot reach this machine's loopback. False where the person gave up. */
async function askForAddress(arrive: (address: string) => boolean, token: vscode.CancellationToken): Promise<boolean> {
  const prompt =
    'This window is remote, so after the sign-in your browser may end on a page that does not load. Paste the address of that page here.';
  const validateInput = (text: string) =>
    arrive(text) ? undefined : 'That is not the address that this sign-in ends on.';
  const options = { title: 'Reins: Sign In', prompt, ignoreFocusOut: true, validateInput };
  return (await vscode.window.showInputBox(options, token)) !== undefined;
}
