import { createApp, onMounted, ref } from "vue/dist/vue.esm-browser.prod.js";

createApp({
  setup() {
    const products = ref(null);
    onMounted(async () => {
      products.value = await (await fetch("/products.json")).json();
    });
    return { products };
  },
  template: `
    <p v-if="!products">Loading</p>
    <main v-else>
      <h1>{{ products.length }} products</h1>
      <p v-for="{ name, price } in products" :key="name">
        <a :href="'/products/' + name">{{ name }}</a> costs {{ price }}
      </p>
      <Teleport to="body"><footer>Made with Vue</footer></Teleport>
    </main>`,
}).mount("#app");
