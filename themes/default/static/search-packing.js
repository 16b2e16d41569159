// Unpacks the files of the index, which exporter/search/packing.py writes.
"use strict";

convexport.loadPacked = (() => {
  const BARRED = [0x25, 0x00, 0xd8, 0xd9, 0xda, 0xdb, 0xdc, 0xdd, 0xde, 0xdf];
  const [MARK, STOP, ZERO] = [..."%.0"].map((character) => character.charCodeAt(0));

  function unpack(text) {
    const bytes = new Uint8Array(text.length * 2);
    for (let index = 0; index < text.length; index++) {
      bytes[2 * index] = text.charCodeAt(index);
      bytes[2 * index + 1] = text.charCodeAt(index) >> 8;
    }
    const data = bytes.subarray(bytes.indexOf(STOP) + 1);
    for (let index = 0, digit = 0; index < data.length; index++) {
      if (data[index] === MARK) data[index] = BARRED[bytes[digit++] - ZERO];
    }
    return fzstd.decompress(data);
  }

  return (url, namedByContent = true) => convexport.load(url, { namedByContent, unpack });
})();
