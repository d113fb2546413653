// The heat map of one event, laid out like the chip.
const DIMENSIONS = ['xcc', 'se', 'sa', 'wgp', 'cu', 'channel'];
const HEAT_COLOURS = [[250, 246, 208], [116, 196, 181], [42, 122, 178], [30, 42, 112]];

const placeOf = cell => DIMENSIONS.filter(name => name in cell).map(name => `${name}=${cell[name]}`).join(',');
const rgb = channels => `rgb(${channels.join(' ')})`;

function colourOf(heat) {
  const at = heat * (HEAT_COLOURS.length - 1), below = Math.min(Math.floor(at), HEAT_COLOURS.length - 2);
  return HEAT_COLOURS[below].map((low, i) => Math.round(low + (at - below) * (HEAT_COLOURS[below + 1][i] - low)));
}

// Black or white, whichever stands out more. That is at least 4.5 to 1 on any colour.
function inkOn(channels) {
  const [red, green, blue] = channels.map(value => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? '#000' : '#fff';
}

// Fused-off units have no cells. They are the gaps among the SEs, or in the widest shader array.
function absentCells(cells, topology) {
  if (Object.keys(cells[0]).every(name => ['se', 'rate'].includes(name)) && 'se' in cells[0] && topology.xccs === 1) {
    const engines = [...Array(topology.shader_engines).keys()];
    return engines.filter(se => !cells.some(cell => cell.se === se)).map(se => ({se, rate: null}));
  }
  if (!('wgp' in cells[0] && 'sa' in cells[0] && 'se' in cells[0])) return [];
  const width = 1 + Math.max(...cells.map(cell => cell.wgp));
  const present = new Set(cells.map(cell => `${cell.se} ${cell.sa} ${cell.wgp}`));
  const units = 'cu' in cells[0] ? [{cu: 0}, {cu: 1}] : [{}];
  const absent = [];
  for (let se = 0; se < topology.shader_engines; se++) {
    for (let sa = 0; sa < topology.arrays_per_engine; sa++) {
      for (let wgp = 0; wgp < width; wgp++) {
        if (!present.has(`${se} ${sa} ${wgp}`)) absent.push(...units.map(unit => ({se, sa, wgp, ...unit, rate: null})));
      }
    }
  }
  return absent;
}

function drawCell(cell, busiest, unit) {
  const absent = cell.rate === null;
  const node = element(absent ? 'div.cell.absent' : 'div.cell', element('span', absent ? 'off' : withPrefix(cell.rate)));
  node.title = `${placeOf(cell) || 'whole GPU'}: ${absent ? 'fused off' : `${withPrefix(cell.rate)} ${unit}/s`}`;
  if (absent) return node;
  node.classList.toggle('busiest', cell === busiest && cell.rate > 0);
  const colour = colourOf(busiest.rate > 0 ? Math.max(cell.rate, 0) / busiest.rate : 0);
  return styled(styled(node, 'background', rgb(colour)), 'color', inkOn(colour));
}

// `levels` are the dimensions that become boxes; the others become the cells in the innermost box.
function drawUnits(cells, levels, draw, depth = 0) {
  if (depth === levels.length) {
    const most = depth === 0 || levels.at(-1) !== 'xcc' ? 16 : 8;
    const row = element(cells.length > 8 ? 'div.cells.many' : 'div.cells', cells.map(draw));
    return styled(row, '--columns', Math.min(cells.length, most));
  }
  const level = levels[depth];
  return element(`div.units.of-${level}`, [...groupBy(cells, cell => cell[level])].map(([index, inside]) =>
    element('div.unit', element('b', `${level.toUpperCase()} ${index}`), drawUnits(inside, levels, draw, depth + 1))));
}

function drawMap(rates, name) {
  const {gpu} = rates, event = eventOf(gpu, name), present = rates.cells(name);
  if (!present) return null;
  const cells = [...present, ...absentCells(present, gpu.topology)];
  cells.sort((a, b) => DIMENSIONS.map(each => a[each] - b[each]).find(Boolean) ?? 0);
  const dimensions = event.counts.dimensions.filter(each => each !== 'xcc' || gpu.topology.xccs > 1);
  const levels = dimensions.slice(0, -1).filter(each => each !== 'wgp');
  const busiest = present.reduce((a, b) => b.rate > a.rate ? b : a);
  const total = present.reduce((sum, cell) => sum + cell.rate, 0);
  const innermost = dimensions.at(-1) ?? 'GPU';
  const l2 = ['GL2C', 'TCC'].includes(event.block);
  const per = innermost === 'channel' ? `${l2 ? 'L2' : event.block} channel` : innermost.toUpperCase();
  const scale = styled(element('i.scale'), 'background', `linear-gradient(to right, ${HEAT_COLOURS.map(rgb)})`);
  const map = element('div.map',
    element('div.caption', element('h3', `${name} per ${per}`), element('span', `${withPrefix(total)} ${event.unit}/s`),
      busiest.rate > 0 && present.length > 1 && element('span', `busiest: ${placeOf(busiest)}`),
      element('span.legend', '0', scale, withPrefix(busiest.rate))),
    drawUnits(cells, levels, cell => drawCell(cell, busiest, event.unit)));
  map.dataset.event = name;
  return map;
}
