// The library is CommonJS, whose named exports the bundle does not give to an `await import()` of it.
import { type AuthClient, GoogleAuth } from 'google-auth-library';

/** For the application default credentials. Given the project, the library does not run gcloud to find one. */
export function googleClient(projectId: string, fetch: typeof globalThis.fetch): Promise<AuthClient> {
  return new GoogleAuth({
    projectId,
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    clientOptions: { transporterOptions: { fetchImplementation: fetch } },
  }).getClient();
}
