import * as vscode from 'vscode';
import type { ModelsApi } from '../../engine';
import { EDITOR_PROVIDER, ReinsError } from '../../engine/light';
import { plainText } from '../ui';
import { listEditorModels } from './editor-models';
import { modelItem, pickFrom, whileWaiting } from './picker';
import { setUpCloud } from './set-up-cloud';
import { check, type ModelSetUp, setUpLocal, setUpWithKey } from './set-up-server';

const WAYS = [
  {
    via: 'editor',
    label: "$(vscode) Use one of the editor's models",
    detail:
      'From GitHub Copilot or another extension. No key is needed. Each step of a task is one request of your plan.',
    run: setUpEditorModel,
  },
  {
    via: 'key',
    label: '$(key) Paste an API key',
    detail: 'Anthropic, OpenAI, Google, OpenRouter, Azure or any OpenAI-compatible URL.',
    run: setUpWithKey,
  },
  {
    via: 'local',
    label: '$(server) Use a local server',
    detail: 'Looks for Ollama and LM Studio on this machine.',
    run: setUpLocal,
  },
  {
    via: 'cloud',
    label: '$(cloud) Use a cloud account',
    detail: 'Amazon Bedrock, Vertex AI or Azure OpenAI.',
    run: setUpCloud,
  },
];

export type Way = (typeof WAYS)[number];

export async function chooseWay(via: unknown): Promise<Way | undefined> {
  return WAYS.find((known) => known.via === via) ?? pickFrom(WAYS, 'Where does your model come from?');
}

async function setUpEditorModel(models: ModelsApi): Promise<ModelSetUp | undefined> {
  const offers = await whileWaiting('Asking VS Code for its models…', listEditorModels);
  if (offers?.length === 0) {
    throw new ReinsError(
      'no-model',
      'VS Code offers no models. Sign in to GitHub Copilot or another extension that provides them, or use a key or a local server.',
    );
  }
  const items = offers?.map((offer) => ({ ...modelItem(offer), offer }));
  const picked = items && (await pickFrom(items, 'Pick a model'));
  return picked && check({ provider: EDITOR_PROVIDER }, picked.offer, models);
}

export function announce({ name, server, warning, tried }: ModelSetUp): void {
  if (warning) return void vscode.window.showWarningMessage(plainText(`${name} is ready, but ${warning}`));
  const remarks = [
    server?.keyVariable && `The command line takes its key from ${server.keyVariable}.`,
    tried.provider === EDITOR_PROVIDER &&
      'Each step of a task is one request, which your plan may count as a premium request.',
  ];
  void vscode.window.showInformationMessage(plainText([`${name} is ready.`, ...remarks].filter(Boolean).join(' ')));
}
