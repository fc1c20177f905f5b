// Each SDK client describes all of its service's operations in one file. esbuild drops those that are not used, but not
// where an object has a computed key, such as `[_hH]`. With the keys written out, a bundle sheds most of that file.
const { readFile } = require('node:fs/promises');

const plainSchemaKeys = {
  name: 'plain-schema-keys',
  setup(build) {
    build.onLoad({ filter: /@aws-sdk.client-[\w-]+.dist-es.schemas.schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const texts = new Map(
        [...source.matchAll(/^const (_\w+) = ("[\w-]+");$/gm)].map(([, name, text]) => [name, text]),
      );
      return { contents: source.replace(/(?<=[{,] )\[(_\w+)\](?=:)/g, (key, name) => texts.get(name) ?? key) };
    });
  },
};

module.exports = [plainSchemaKeys];
