const MARKER =
  /(^|\/)(_SUCCESS|_(common_)?metadata|_(started|committed)_[^/]*|[._][^/]*\.crc)$|(^|\/)(_temporary|_spark_metadata|\.spark-staging[^/]*)\/|_\$folder\$$|\._COPYING_$/;

/** Whether it is one of the keys that Spark and Hadoop write beside the data. */
export function isMarker(key: string): boolean {
  return MARKER.test(key);
}

/** The console makes a folder by writing an empty object whose key ends in a slash. */
export function isFileKey(key: string): boolean {
  return key !== '' && !key.endsWith('/');
}
