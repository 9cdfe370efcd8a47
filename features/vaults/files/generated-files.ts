/** A folder that holds a file of this name is left out of every import. */
export const DIGEST_FOLDER_MARK = '.nightloom-digests';

/** It keeps a file out of imports where the folder's mark cannot: the file was moved, or a copy skipped hidden files. */
export const DIGEST_PROPERTY = 'nightloom_digest';

/** The property may follow others, since Obsidian and its plugins rewrite front matter. */
export const MARKED = new RegExp(`^---\\r?\\n(?:(?!---).*\\r?\\n)*?${DIGEST_PROPERTY}:`);

export const HEAD_CHARS = 4096;

export const isDigestFile = (body: string) => MARKED.test(body.slice(0, HEAD_CHARS));
