export type HostKind = 'editor' | 'command-line';

/** The advice in error messages, worded for each host. Each entry is a clause, not a whole sentence. */
export const ADVICE = {
  editor: {
    firstModel: 'run "Reins: Set Up Model"',
    otherModel: 'choose another model with "Reins: Select Model"',
    largerModel: 'choose a model with a larger window ("Reins: Select Model")',
    newSession: 'start a new session',
    key: () => 'enter one with "Reins: Set Up Model"',
    certificate: "add it to the system's store",
    proxy: 'the setting http.proxy',
  },
  'command-line': {
    firstModel: 'pass --model PROVIDER/MODEL, or put {"model": "PROVIDER/MODEL"} in ~/.config/reins/reins.json',
    otherModel: 'choose another model with --model',
    largerModel: 'choose a model with a larger window (--model)',
    newSession: 'run without --continue or --session',
    key: (place: string) => `set ${place}`,
    certificate: 'name its file in NODE_EXTRA_CA_CERTS',
    proxy: 'HTTPS_PROXY',
  },
} satisfies Record<HostKind, unknown>;

export const asSentence = (advice: string) => `${advice.charAt(0).toUpperCase()}${advice.slice(1)}.`;
