declare const REINS_BUILD_ID: string | undefined;

/** A hash of the sources' content, which the build stamps in. */
export const BUILD_ID = typeof REINS_BUILD_ID === 'string' ? REINS_BUILD_ID : 'unbuilt';
