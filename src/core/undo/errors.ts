import { ReinsError } from '../base/errors';

export class MissingRecord extends ReinsError {
  constructor() {
    super(
      'store',
      "The snapshots of that turn are not in Reins's store, so no file was changed. They may have been cleaned up, or belong to the session that this one was forked from.",
    );
  }
}

export class MissingSnapshot extends ReinsError {
  constructor(readonly path: string) {
    super('store', `The snapshot of ${path} is missing from Reins's store or damaged, so no file was changed.`);
  }
}
