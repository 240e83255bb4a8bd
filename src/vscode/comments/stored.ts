/** The key in the workspace's state. Activation looks at it, so that threads come back without any command. */
export const STORED_THREADS = 'reins.comments';
