// Making and updating elements. Names come from tenants, so they only ever reach the page as text nodes.
'use strict';

const byId = id => document.getElementById(id);
const compact = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const known = (value, format) => value === null || value === undefined ? '–' : format(value);
const percent = ratio => `${Math.round(100 * ratio)}%`;
const gibibytes = bytes => (bytes / 2 ** 30).toFixed(1);
const sentence = text => text && text[0].toUpperCase() + text.slice(1).replace(/\.?$/, '.');
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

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

// A column is [heading, classes, the content for a row], or false. `classesOf` gives a row's classes.
function table(columns, rows, classesOf) {
  columns = columns.filter(Boolean);
  return element('table',
    element('thead', element('tr', columns.map(([heading, style]) => element(`th.${style}`, heading)))),
    element('tbody', rows.map(row =>
      element(`tr.${classesOf(row)}`, columns.map(([, style, content]) => element(`td.${style}`, content(row)))))));
}

// Changes only what differs, so that focus, tooltips and a drag in progress outlast a refresh.
function patchChildren(parent, children) {
  children.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (!old.isEqualNode(fresh)) patch(old, fresh);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function patch(old, fresh) {
  if (old instanceof Text) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of fresh.attributes) {
    // The content security policy admits styles only through the object model.
    if (name === 'style') old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

// A panel in which text is selected stands still, and says so.
function show(id, ...children) {
  const panel = byId(id), selection = getSelection();
  if (panel.classList.toggle('held', !selection.isCollapsed && selection.containsNode(panel, true))) return;
  patchChildren(panel, children.flat().filter(Boolean));
  panel.hidden = !panel.hasChildNodes();
}
