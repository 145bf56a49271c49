/* global document */
const form = document.querySelector("form");
const status = document.querySelector("[role=status]");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { jwt, quantity } = form.elements;
  const response = await fetch("/api/orders", {
    method: "POST",
    headers: { authorization: `Bearer ${jwt.value}` },
    body: JSON.stringify({ item: "tea", quantity: quantity.valueAsNumber }),
  });
  const { id, cents, error } = await response.json();
  status.textContent = response.ok ? `Order ${id} costs ${(cents / 100).toFixed(2)}.` : error;
});
