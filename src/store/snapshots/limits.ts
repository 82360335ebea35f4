export interface TreeLimits {
  /** A scan gives up if it finds more files and folders than this. */
  entries: number;
  /** If the files exceed this total, the largest are left unsaved. */
  bytes: number;
}

export const PROJECT_LIMITS: TreeLimits = { entries: 1_000_000, bytes: 4e9 };
/** For a project that is the home folder: enough for a container's home, but not for a workstation's. */
export const HOME_LIMITS: TreeLimits = { entries: 20_000, bytes: 200e6 };
/** For a folder that a command names but the project's snapshot does not include. */
export const NAMED_FOLDER_LIMITS: TreeLimits = { entries: 2000, bytes: 200e6 };
/** How much is saved in advance of the first command, which may never come. */
export const PREPARED_BYTES = 200e6;

export const STORE_BYTES = 8e9;
export const KEPT_DAYS = 30;
