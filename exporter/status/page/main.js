// Fetches status.json once a second. What is picked is kept in the address, as #event=NAME&gpu=DEVICE.
const PERIOD_MS = 1000;
const LONGEST_GAP_SECONDS = 10;

const picked = {event: 'sq_busy_cycles', gpu: ''};
let view = null;
let ratesByName = new Map();

const addressOf = choice => `#event=${choice.event}&gpu=${choice.gpu}`;

function readAddress() {
  const words = new URLSearchParams(location.hash.slice(1));
  picked.event = words.get('event')?.match(/^\w+$/)?.[0] ?? picked.event;
  picked.gpu = words.get('gpu') ?? picked.gpu;
}

function setHealth(tone, text) {
  Object.assign(byId('health'), {className: `badge ${tone}`, href: addressOf(picked)});
  patchChildren(byId('health'), [new Text(text)]);
}

function drawPicker(gpus) {
  const events = new Map(gpus.flatMap(gpu => gpu.events).map(event => [event.name, event]));
  if (events.size && !events.has(picked.event)) [picked.event] = events.keys();
  patchChildren(byId('event'), [...events.keys()].sort().map(name => element('option', name)));
  if (byId('event').value !== picked.event) byId('event').value = picked.event;
  patchChildren(byId('meaning'), [new Text(events.get(picked.event)?.meaning ?? '')]);
  byId('picker').hidden = !events.size;
}

function draw() {
  document.title = `${view.node} · wavemeter`;
  patchChildren(byId('node'), [new Text(view.node)]);
  drawPicker(view.gpus);
  const rows = deviceRows(view, ratesByName);
  if (!ratesByName.has(picked.gpu)) picked.gpu = rows.find(row => row.gpu)?.name ?? '';
  show('problems', drawProblems(view));
  show('devices', drawDevices(rows, picked.gpu, gpu => addressOf({...picked, gpu})));
  show('device', picked.gpu && drawDevice(ratesByName.get(picked.gpu), picked.event, view));
  show('boards', drawBoards(view));
  show('collectors', drawCollectors(view));
  setHealth(...summaryOf(view));
}

function take(fresh) {
  const step = fresh.monotonic_seconds - view?.monotonic_seconds;
  const earlier = step >= 0 && step < LONGEST_GAP_SECONDS ? ratesByName : new Map();
  view = fresh;
  ratesByName = new Map(view.gpus.map(gpu => [nameOf(gpu), earlier.get(nameOf(gpu)) ?? new Rates()]));
  for (const gpu of view.gpus) ratesByName.get(nameOf(gpu)).add(gpu, view.monotonic_seconds);
}

async function refresh() {
  let fresh = null;
  try {
    // An address that holds a password cannot be fetched from, and `origin` leaves it out.
    const url = new URL(`status.json?events=${picked.event},${L2_EVENT}&figures`, location.origin + location.pathname);
    const response = await fetch(url, {cache: 'no-store', signal: AbortSignal.timeout(5000)});
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    fresh = await response.json();
  } catch (error) {
    patchChildren(byId('offline'), [new Text(`The exporter does not answer (${error.message}). These are the last ` +
      'readings. See whether its service or pod runs, and read its log.')]);
    view = null;
    setHealth('bad', 'unreachable');
  }
  byId('offline').hidden = Boolean(fresh);
  document.body.classList.toggle('stale', !fresh);
  if (!fresh) return;
  take(fresh);
  draw();
}

async function poll() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(poll, PERIOD_MS);
  }
}

byId('event').addEventListener('change', ({target}) => {
  location.replace(addressOf({...picked, event: target.value}));
});
byId('health').addEventListener('click', click => {
  click.preventDefault();
  byId(byId('problems').hidden ? 'collectors' : 'problems').scrollIntoView();
});
addEventListener('hashchange', () => {
  const before = picked.gpu;
  readAddress();
  getSelection().removeAllRanges();
  if (view) draw();
  if (picked.gpu !== before) byId('device').scrollIntoView({block: 'nearest'});
});
readAddress();
poll();
