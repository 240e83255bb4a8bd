import * as vscode from 'vscode';
import { createConfigSource } from '../../core/config/source';
import { ReinsError } from '../../core/errors';
import { objectOf } from '../../core/models/json';
import type { Session } from '../../core/session';
import { openCatalogue } from '../../node/catalogue';
import { nodeDisk } from '../../node/disk';
import { createFetch } from '../../node/fetch';
import { openWorkspace, userFolders } from '../../node/workspace';
import type { EditorConfig } from '../config/editor-config';
import type { Feature } from '../feature';
import type { Log } from '../log';
import { plainText } from '../plain-text';
import { type Sessions, workspaceRoots } from '../sessions';
import { forgetKey, readKey, storeKey } from './keys';
import type { Surroundings } from './offers';
import { selectModel } from './select';
import { announce, chooseWay, type Way } from './set-up';

interface Parts {
  config: Pick<EditorConfig, 'writeOwn'>;
  context: vscode.ExtensionContext;
  sessions: Sessions;
  log: Log;
}

export function modelsFeature({ context, sessions, log, config }: Parts): Feature {
  const { env } = process;
  const { home, configHome, store } = userFolders(env);
  const fetch = createFetch({});
  const catalogue = openCatalogue({ env, store }, fetch);
  const userConfig = () =>
    createConfigSource({ workspace: openWorkspace(home, env), disk: nodeDisk, projectConfig: false });

  function surroundings(session: Session | undefined): Surroundings {
    const providers = (session?.services.config ?? userConfig()).current().providers;
    return {
      env,
      hostKind: 'editor',
      fetch,
      catalogue,
      providers,
      keyOf: (provider) => readKey(context, provider),
      forgetKey: (provider) => forgetKey(context, provider),
    };
  }

  async function setUp(session: Session | undefined, way: Way): Promise<void> {
    const checked = await way.run(surroundings(session));
    if (!checked) return;
    const { server } = checked;
    if (server) {
      const { saveProvider } = await import('../../engine/config/save-provider');
      await config.writeOwn(
        ({ key, name }) => key === 'provider' && name === server.provider,
        () => saveProvider(configHome, server),
      );
    }
    if (checked.pasted) await storeKey(context, checked.pasted.provider, checked.pasted.key);
    await saveDefault(checked.name, config);
    await session?.send({ type: 'choose', choices: { model: checked.name } });
    log.info(`Set up the model ${checked.name}`);
    announce(checked);
  }

  /** A failure offers another try, and nothing of a failed try is saved. */
  async function setUpWithRetry(session: Session | undefined, via?: unknown): Promise<void> {
    const way = await chooseWay(via);
    if (!way) return;
    try {
      await setUp(session, way);
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      log.warn(error.message);
      // A mistyped key is asked for again; where a way has no model to offer, another is picked.
      const retry = { sessionId: session?.id, via: error.kind === 'no-model' ? undefined : way.via };
      void vscode.window
        .showErrorMessage(plainText(error.message), 'Try Again')
        .then((again) => again && vscode.commands.executeCommand('reins.setUpModel', retry));
    }
  }

  return {
    commands: {
      async 'reins.setUpModel'(argument) {
        // A model can be set up before any folder is open.
        const session = workspaceRoots().length > 0 ? await sessions.named(argument) : undefined;
        await setUpWithRetry(session, objectOf(argument).via);
      },
      async 'reins.selectModel'(argument) {
        const session = await sessions.named(argument);
        const choices = await selectModel(session.state, surroundings(session));
        if (choices === 'set-up') return setUpWithRetry(session);
        if (!choices) return;
        if (choices.model && !session.services.config.current().model) await saveDefault(choices.model, config);
        await session.send({ type: 'choose', choices });
      },
    },
  };
}

function saveDefault(model: string, config: Parts['config']): Promise<void> {
  return config.writeOwn(
    ({ key }) => key === 'model',
    () => vscode.workspace.getConfiguration('reins').update('model', model, vscode.ConfigurationTarget.Global),
  );
}
