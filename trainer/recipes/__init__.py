"""Ways to train a model. To add one, write a module with a `RECIPE` and list it here."""

RECIPES = {
    "default": "trainer.recipes.default.recipe:RECIPE",
}
