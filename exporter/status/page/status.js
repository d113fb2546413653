// Draws status.json once a second. Names come from tenants, so they only ever reach the page as text nodes.
'use strict';

const PERIOD_MS = 1000;
const KEPT_VIEWS = 4;  // rates span these, so that a GPU that is read once a second shows no gaps
const DIMENSIONS = ['xcc', 'se', 'sa', 'wgp', 'cu', 'channel'];
const RESTING = ['starting', 'disabled', 'paused', 'lent', 'idle', 'duty_cycle', 'no_socket'];
const L2_EVENT = 'gl2c_hit';

let views = [];
let picked = location.hash.match(/^#event=(\w+)$/)?.[1] ?? 'sq_busy_cycles';

const byId = id => document.getElementById(id);
const nameOf = gpu => gpu.partition === null ? gpu.gpu : `${gpu.gpu}/${gpu.partition}`;
const eventOf = (gpu, name) => gpu?.events.find(event => event.name === name);
const percent = ratio => `${Math.round(100 * ratio)}%`;
const gibibytes = bytes => (bytes / 2 ** 30).toFixed(1);
const compact = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});

// element('td.name', 'text', child): children that are not nodes or text are left out.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(child => child instanceof Node || typeof child === 'string'));
  return node;
}

function styled(node, property, value) {
  node.style.setProperty(property, value);
  return node;
}

function table(headings, rows) {
  const head = headings.map(([text, style]) => element(style ? `th.${style}` : 'th', text));
  return element('table', element('thead', element('tr', head)), element('tbody', rows));
}

// Leaves alone what has not changed, so that a remedy can be selected and copied.
function show(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

function withPrefix(value) {
  let step = 0;
  for (; value >= 999.5 && step < 5; step++) value /= 1000;
  return compact.format(value) + ['', 'k', 'M', 'G', 'T', 'P'][step];
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

// The oldest kept view of this GPU that has the same cells for the event.
function earlier(gpu, name) {
  const cells = eventOf(gpu, name)?.counts?.cells.length;
  for (const view of views.slice(0, -1)) {
    const then = view.gpus.find(each => nameOf(each) === nameOf(gpu));
    if (then && eventOf(then, name)?.counts?.cells.length === cells) {
      // Totals move when a window is read, so the time between reads is what they cover.
      const betweenReads = gpu.counting && then.counting && gpu.last_read_seconds - (then.last_read_seconds ?? NaN);
      return {gpu: then, seconds: betweenReads || views.at(-1).monotonic_seconds - view.monotonic_seconds};
    }
  }
  return null;
}

// Each cell with its rate per counted second, or null where nothing was counted lately.
function ratesOf(gpu, name) {
  const now = eventOf(gpu, name), then = eventOf(earlier(gpu, name)?.gpu, name);
  if (!now?.counts?.cells.length || !then || now.seconds <= then.seconds) return null;
  const seconds = now.seconds - then.seconds;
  return now.counts.cells.map((cell, i) => ({...cell, rate: (now.counts.values[i] - then.counts.values[i]) / seconds}));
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

function drawCell(cell, peak, unit) {
  const place = DIMENSIONS.filter(name => name in cell).map(name => `${name}=${cell[name]}`).join(',') || 'whole GPU';
  const absent = cell.rate === null, heat = peak > 0 ? cell.rate / peak : 0;
  const node = element('div.cell', element('span', absent ? 'off' : withPrefix(cell.rate)));
  node.classList.toggle('absent', absent);
  node.classList.toggle('hot', heat > 0.62);
  node.title = `${place}: ${absent ? 'fused off' : `${withPrefix(cell.rate)} ${unit}/s`}`;
  return styled(node, '--heat', heat.toFixed(2));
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

function drawMap(gpu, name) {
  const event = eventOf(gpu, name), rates = ratesOf(gpu, name);
  if (!rates) return null;
  const cells = [...rates, ...absentCells(rates, gpu.topology)];
  cells.sort((a, b) => DIMENSIONS.map(each => a[each] - b[each]).find(Boolean) ?? 0);
  const dimensions = event.counts.dimensions.filter(each => each !== 'xcc' || gpu.topology.xccs > 1);
  const levels = dimensions.slice(0, -1).filter(each => each !== 'wgp');
  const peak = Math.max(...rates.map(cell => cell.rate));
  const total = rates.reduce((sum, cell) => sum + cell.rate, 0);
  const innermost = dimensions.at(-1) ?? 'GPU';
  const l2 = ['GL2C', 'TCC'].includes(event.block);
  const per = innermost === 'channel' ? `${l2 ? 'L2' : event.block} channel` : innermost.toUpperCase();
  const map = element('div.map',
    element('div.caption', element('h3', `${name} per ${per}`), element('span', `${withPrefix(total)} ${event.unit}/s`),
      element('span.legend', '0', element('i.scale'), withPrefix(peak))),
    drawUnits(cells, levels, cell => drawCell(cell, peak, event.unit)));
  map.dataset.event = name;
  return map;
}

function toneOf(status) {
  if (RESTING.includes(status.reason)) return 'rest';
  if (!status.up) return 'bad';
  return status.remedy ? 'warn' : 'good';
}

function explainGap(gpu, status) {
  const event = eventOf(gpu, picked);
  let tone = 'rest', text = 'Waiting for two readings.';
  if (status && !status.up) [tone, text] = [toneOf(status), `${status.detail.replace(/\.?$/, '.')} ${status.remedy}`];
  else if (event?.stuck) [tone, text] = ['bad', `${picked} does not count in this power state, so it is withheld.`];
  else if (!event) text = `${picked} is not counted on this GPU.`;
  return element(`p.notice.${tone}`, element('span', text));
}

// The share of the time since the oldest kept view.
function busyShare(gpu) {
  const then = views.slice(0, -1).flatMap(view => view.gpus).find(each => nameOf(each) === nameOf(gpu))?.busy;
  const measured = gpu.busy.measured_seconds - then?.measured_seconds;
  return measured > 0 ? (gpu.busy.seconds - then.seconds) / measured : gpu.busy.last_ratio;
}

function drawFacts(gpu) {
  const {sensors, partition} = gpu;
  const hottest = Math.max(...Object.values(sensors.celsius));
  const facts = [
    [gpu.apu ? 'Power with CPU' : partition === null ? 'Power' : 'Socket', sensors.watts, watts => `${Math.round(watts)} W`],
    ['Busy', busyShare(gpu), percent],
    ['Clock', sensors.clock_hertz, hertz => `${Math.round(hertz / 1e6)} MHz`],
    ['Hottest', isFinite(hottest) ? hottest : null, celsius => `${Math.round(celsius)} °C`],
    ['VRAM', sensors.vram_used_bytes, used => `${gibibytes(used)} / ${gibibytes(sensors.vram_total_bytes)} GiB`],
    ['GTT', gpu.apu ? sensors.gtt_used_bytes : null,
      used => `${gibibytes(used)} / ${gibibytes(sensors.gtt_total_bytes)} GiB`],
    ['Throttled by', sensors.throttled_by?.join(', ') || null, causes => causes],
  ];
  return element('dl.facts', facts.filter(([, value]) => value !== null).map(([label, value, format]) =>
    element('div', element('dt', label), element('dd', format(value)))));
}

function workloadRates(gpu) {
  const then = earlier(gpu, picked);
  const count = usage => usage?.counts.find(counts => counts.event === picked)?.total ?? 0;
  const rows = gpu.workloads.map(workload => {
    const old = then?.gpu.workloads.find(each => each.id === workload.id)?.usage;
    // A workload that has just got its name brings its earlier counts along, so it needs a second reading.
    if (!old || !(then.seconds > 0)) return {...workload, count: null, busy: null};
    const busy = Math.min(1, (workload.usage.active_seconds - old.active_seconds) / then.seconds);
    return {...workload, count: count(workload.usage) - count(old), busy};
  });
  const total = eventOf(gpu, picked)?.counts?.total - eventOf(then?.gpu, picked)?.counts?.total;
  return rows.filter(row => row.usage.present || row.count > 0 || row.busy > 0)
    .map(row => ({...row, share: total > 0 && row.count !== null ? Math.min(1, row.count / total) : null}))
    .sort((a, b) => a.name.localeCompare(b.name));
}

function drawWorkloads(gpu) {
  const withGtt = gpu.apu || gpu.workloads.some(({usage}) => usage.gtt_bytes !== null);
  const memory = bytes => element('td.number.optional', bytes === null ? '–' : `${gibibytes(bytes)} GiB`);
  const rows = workloadRates(gpu).map(({name, kind, share, busy, watts, usage}) => element('tr.workload',
    element('td.name', element('bdi', name), ' ', ![name, 'pod'].includes(kind) && element('span.dim', kind)),
    element('td.share', share === null ? '–' :
      element('div', styled(element('i.bar'), '--share', percent(share)), element('span.number', percent(share)))),
    element('td.number', busy === null ? '–' : percent(busy)),
    element('td.number', watts === null ? '–' : watts.toFixed(0)),
    memory(usage.vram_bytes), withGtt && memory(usage.gtt_bytes),
    element(usage.method === 'estimated' ? 'td.method.warn' : 'td.method.dim', usage.method || '–')));
  if (!rows.length) return element('p.dim', 'No workloads.');
  return table([['Workload'], ['Share'], ['Active', 'number'], [gpu.apu ? 'Watts with CPU' : 'Watts', 'number'],
    ['VRAM', 'number.optional'], ...withGtt ? [['GTT', 'number.optional']] : [], ['Method', 'method']], rows);
}

function drawGpu(gpu, collectors) {
  const status = collectors.find(each => each.collector === 'counters' && nameOf(each) === nameOf(gpu));
  const l2Picked = eventOf(gpu, picked)?.block === eventOf(gpu, L2_EVENT)?.block;
  const map = name => gpu.counting ? drawMap(gpu, name) : null;
  return element('section.card.gpu',
    element('div.title', element('h2', gpu.model), element('span.dim', `${nameOf(gpu)} · ${gpu.target}`),
      status && element(`span.badge.${toneOf(status)}`, status.up ? 'counting' : status.reason)),
    drawFacts(gpu), map(picked) ?? explainGap(gpu, status), !l2Picked && map(L2_EVENT),
    drawWorkloads(gpu));
}

// GPUs on which a collector is in the same state share a row. One that simply works needs none.
function drawCollectors(collectors) {
  const groups = [...groupBy(collectors, each => [each.collector, each.reason, each.detail].join('\n')).values()];
  const order = ['bad', 'warn', 'rest', 'good'];
  groups.sort((a, b) => order.indexOf(toneOf(a[0])) - order.indexOf(toneOf(b[0])));
  const rows = groups.filter(([status]) => status.reason !== 'ok').map(group => {
    const [status] = group;
    const where = group.length > 2 ? `${group.length} devices` : group.map(nameOf).join(', ') || 'node';
    return element('tr', element('td', status.collector), element('td.dim', where),
      element('td', element(`span.badge.${toneOf(status)}`, status.reason)),
      element('td.cause', element('p.dim', status.detail), element('p.remedy', status.remedy)));
  });
  const working = groups.filter(([status]) => status.reason === 'ok').map(group =>
    element('span.badge.good', `✓ ${group[0].collector}${group.length > 1 ? ` × ${group.length}` : ''}`));
  show(byId('states'), [element('p.working', working),
    ...rows.length ? [table([['Collector'], ['Where'], ['State'], ['Cause and remedy']], rows)] : []]);
  const down = new Set(collectors.filter(each => toneOf(each) === 'bad').map(each => each.collector)).size;
  setHealth(down ? 'bad' : 'good', down ? `${down} ${down > 1 ? 'collectors' : 'collector'} down` : 'healthy');
}

function setHealth(tone, text) {
  byId('health').className = `badge ${tone}`;
  byId('health').textContent = text;
}

function drawPicker(gpus) {
  const events = new Map(gpus.flatMap(gpu => gpu.events).map(event => [event.name, event]));
  if (events.size && !events.has(picked)) [picked] = events.keys();
  show(byId('event'), [...events.keys()].sort().map(name => element('option', name)));
  if (byId('event').value !== picked) byId('event').value = picked;
  byId('meaning').textContent = events.get(picked)?.meaning ?? '';
  byId('picker').hidden = !events.size;
}

function draw() {
  const {node, gpus, collectors} = views.at(-1);
  document.title = `${node} · wavemeter`;
  byId('node').textContent = node;
  drawPicker(gpus);
  const cards = gpus.map(gpu => drawGpu(gpu, collectors));
  show(byId('gpus'), cards.length ? cards : [element('p.card', 'No AMD GPU was found on this node.')]);
  drawCollectors(collectors);
}

async function refresh() {
  let failure = '';
  try {
    // An address that holds a password cannot be fetched from, and `origin` leaves it out.
    const url = new URL(`status.json?events=${picked},${L2_EVENT}`, location.origin + location.pathname);
    const response = await fetch(url, {cache: 'no-store', signal: AbortSignal.timeout(5000)});
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const view = await response.json();
    views = views.filter(old => view.monotonic_seconds - old.monotonic_seconds < 10).concat(view).slice(-KEPT_VIEWS);
  } catch (error) {
    failure = `The exporter does not answer (${error.message}). These are the last readings.`;
    views = [];
    setHealth('bad', 'unreachable');
  }
  byId('offline').textContent = failure;
  byId('offline').hidden = !failure;
  document.body.classList.toggle('stale', Boolean(failure));
  if (!failure) draw();
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, PERIOD_MS);
  }
}

byId('event').addEventListener('change', ({target}) => {
  picked = target.value;
  history.replaceState(null, '', `#event=${picked}`);
  refresh();
});
poll();
