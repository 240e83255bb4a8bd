import * as vscode from 'vscode';
import type { ModelsApi } from '../../engine';
import { EDITOR_PROVIDER, ReinsError } from '../../engine/light';
import { modelItem } from '../models/picker';
import { modelsOf } from '../models/select';
import { plainText } from '../ui';

const TITLE = 'Reins: Run on Several Models';
const [FEWEST, MOST] = [2, 4];

/** Undefined where the user cancels. */
export async function askForModelsAndPrompt(api: ModelsApi): Promise<{ models: string[]; text: string } | undefined> {
  const offered = modelItems(api);
  let models: string[] = [];
  let placeHolder = 'Pick two to four models. Each works in a worktree of its own.';
  while (models.length < FEWEST || models.length > MOST) {
    const items = offered.then((all) => all.map((item) => ({ ...item, picked: models.includes(item.model) })));
    const picked = await vscode.window.showQuickPick(items, {
      title: TITLE,
      placeHolder,
      canPickMany: true,
      ignoreFocusOut: true,
    });
    if (!picked) return undefined;
    models = picked.map(({ model }) => model);
    placeHolder = `Pick two to four models, not ${models.length}.`;
  }
  const question = {
    title: TITLE,
    prompt: 'Each model gets this prompt, and is paid for.',
    placeHolder: 'What should they do?',
  };
  const text = await vscode.window.showInputBox({ ...question, ignoreFocusOut: true });
  return text?.trim() ? { models, text } : undefined;
}

/** A provider that gives no list still offers the models that config names. */
async function modelItems(api: ModelsApi) {
  const providers = [...(await api.providers()), { id: EDITOR_PROVIDER, label: 'VS Code', configured: undefined }];
  const lists = providers.map(async (provider) => {
    const all = [...(provider.configured ?? []), ...(await modelsOf(provider, api).catch(() => []))];
    return [...new Map(all.map((each) => [`${provider.id}/${each.id}`, each]))].map(([model, listed]) => ({
      ...modelItem(listed),
      label: plainText(model),
      model,
    }));
  });
  const items = (await Promise.all(lists)).flat();
  if (items.length < FEWEST)
    throw new ReinsError('no-model', 'A comparison needs at least two models. Set up another.');
  return items;
}
