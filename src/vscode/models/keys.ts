import type * as vscode from 'vscode';
import type { StoredKey } from '../../core/models/resolver';

type Context = Pick<vscode.ExtensionContext, 'secrets' | 'subscriptions'>;

const nameFor = (provider: string) => `apiKey.${provider}`;

export async function readKey({ secrets }: Context, provider: string): Promise<string | undefined> {
  try {
    return await secrets.get(nameFor(provider));
  } catch {
    // A locked keyring must not stop a provider whose key comes from elsewhere.
    return undefined;
  }
}

export async function storeKey({ secrets }: Context, provider: string, key: string): Promise<void> {
  await secrets.store(nameFor(provider), key);
}

export async function forgetKey({ secrets }: Context, provider: string): Promise<void> {
  await secrets.delete(nameFor(provider));
}

/** Reads each key once until it changes, since every step asks. */
export function storedKey(context: Context): StoredKey {
  const read = new Map<string, Promise<string | undefined>>();
  context.subscriptions.push(context.secrets.onDidChange(({ key }) => read.delete(key)));
  return (provider) => {
    const key = read.get(nameFor(provider)) ?? readKey(context, provider);
    read.set(nameFor(provider), key);
    return key;
  };
}
