import pTimeout from 'p-timeout';
import { messageOf, ReinsError } from '../../core/base/errors';
import type { Secrets } from '../../core/base/secrets';
import { oneLine } from '../../core/base/strings';
import type { CloudLogin, CloudLogins } from '../../core/models/providers/logins';

/** Long enough for a `credential_process` that waits for a touch of a security key. */
const LOOK_UP_MS = 60_000;

/** The clouds' own libraries find the logins, in this process's environment and home folder. */
export function cloudLogins(fetch: typeof globalThis.fetch, secrets: Secrets): CloudLogins {
  /** A failure drops the library's client, so that a login which the person renews counts without a restart. */
  function login<Proof>(
    cloud: string,
    open: () => Promise<() => Promise<Proof>>,
    advice: (cause: string) => string,
  ): CloudLogin<Proof> {
    let opened: ReturnType<typeof open> | undefined;
    function refused(cause: string): ReinsError {
      opened = undefined;
      const quoted = oneLine(secrets.redact(cause), 300);
      return new ReinsError('key', `The ${cloud} login is missing or has expired (${quoted}). ${advice(cause)}`);
    }
    return {
      refused,
      current() {
        opened ??= open();
        const proof = opened.then((lookUp) => lookUp());
        const message = `no answer within ${LOOK_UP_MS / 1000} s`;
        return pTimeout(proof, { milliseconds: LOOK_UP_MS, message }).catch((error) => {
          throw refused(messageOf(error));
        });
      },
    };
  }

  return {
    async awsRegion(profile = 'default') {
      const { parseKnownFiles } = await import('@smithy/core/config');
      return (await parseKnownFiles({ ignoreCache: true }))[profile]?.region;
    },

    aws(region, profile) {
      async function open() {
        const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
        const provider = defaultProvider({ profile, ignoreCache: true, parentClientConfig: { region } });
        return async () => {
          const credentials = await provider();
          secrets.add(credentials.secretAccessKey);
          secrets.add(credentials.sessionToken);
          return credentials;
        };
      }
      const flag = profile ? ` --profile ${profile}` : '';
      return login('AWS', open, (cause) => {
        const others = /\bSSO\b/i.test(cause) ? '' : `, or "aws configure${flag}" for an access key`;
        const variables = !profile && process.env.AWS_ACCESS_KEY_ID;
        return variables
          ? 'Set new AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or unset them to use a profile.'
          : `Run "aws sso login${flag}"${others}.`;
      });
    },

    google(projectId) {
      async function open() {
        const client = await (await import('./google')).googleClient(projectId, fetch);
        return async () => {
          const headers = Object.fromEntries(await client.getRequestHeaders());
          secrets.add(headers.authorization?.replace(/^Bearer /, ''));
          return headers;
        };
      }
      return login('Google Cloud', open, () =>
        process.env.GOOGLE_APPLICATION_CREDENTIALS
          ? 'Check the file that GOOGLE_APPLICATION_CREDENTIALS names, or unset it and run "gcloud auth application-default login".'
          : 'Run "gcloud auth application-default login".',
      );
    },
  };
}
