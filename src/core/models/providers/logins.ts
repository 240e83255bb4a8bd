import type { ReinsError } from '../../base/errors';

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** A person's login to a cloud. It is looked up when first needed, and renewed for as long as that needs no person. */
export interface CloudLogin<Proof> {
  /** Rejects with a `ReinsError` that names the command which renews the login. */
  current(): Promise<Proof>;
  /** The error for a login that the service has refused. The next request looks for one afresh. */
  refused(cause: string): ReinsError;
}

/** The logins that this machine has. */
export interface CloudLogins {
  awsRegion(profile?: string): Promise<string | undefined>;
  aws(region: string, profile?: string): CloudLogin<AwsCredentials>;
  /** Gives a request's headers. */
  google(project: string): CloudLogin<Record<string, string>>;
}

export type CloudAccount =
  | { cloud: 'aws'; region: string; login: CloudLogin<AwsCredentials> }
  | { cloud: 'google'; login: CloudLogin<Record<string, string>> };
