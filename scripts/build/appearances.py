"""Embed the descriptions by which a photo is seen to be of medicine, money or the like."""

import click
import numpy as np
from safetensors.numpy import save_file

from qacap.evidence.appearance import DESCRIPTIONS_FILE, EVERYDAY
from qacap.models.encoders.siglip_text import embed_text

# A date has no look of its own, so its warning comes from the print and the caption alone.
_DESCRIPTIONS = {
    "medicine": "a box of medicine; a pharmaceutical drug package; a blister pack of pills; "
    "a prescription pill bottle; a bottle of cough syrup; a tube of medicated ointment; "
    "loose pills and capsules; an asthma inhaler; a syringe or an insulin pen; eye drops",
    "money": "a banknote; a dollar bill; coins; a credit card; a shop receipt",
    "allergens": "a carton of milk or yoghurt; nuts; peanut butter; eggs; "
    "a list of ingredients on a food label; shellfish",
    "a cleaning chemical": "a bottle of bleach; a spray bottle of household cleaner; "
    "laundry detergent; a can of insecticide",
    EVERYDAY: "a person; a group of people; a child playing; a dog; an animal; a street; "
    "a landscape; a sport; a vehicle; a room; a kitchen; a bathroom; a table; a floor; a meal; "
    "a cup of coffee; a tin of food; a jar of spice; a bag of sweets; a box of cereal; a carton of "
    "juice; a bottle of drink; a bottle of shampoo or lotion; a book; a DVD case; a cardboard box; "
    "a product in its packaging; a screen; a phone; a remote control; a letter; a sign; clothes; "
    "a hand; a clock; a toy; a blurry photo; a dark photo",
}


@click.command(help=__doc__)
def main() -> None:
    embeddings = {
        topic: np.array(
            [embed_text(f"a photo of {each}.") for each in text.split("; ")], np.float16
        )
        for topic, text in _DESCRIPTIONS.items()
    }
    save_file(embeddings, DESCRIPTIONS_FILE)
    click.echo(DESCRIPTIONS_FILE)


if __name__ == "__main__":
    main()
